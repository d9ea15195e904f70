"""Implements planlab's subprocess protocol for the SQLite, DuckDB or Spark installed in this interpreter."""
from __future__ import annotations

import datetime
import decimal
import json
import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from typing import Any


def encode_cell(v: object) -> str:
    if v is None or isinstance(v, (bool, int, str)):
        return json.dumps(v)
    if isinstance(v, float):
        if math.isnan(v):
            return '"NaN"'
        text = repr(v).replace("inf", "9e999")
        return text if "e" in text else text + "e0"
    if isinstance(v, decimal.Decimal):
        return format(v, "f")
    if isinstance(v, (bytes, bytearray, memoryview)):
        return f'{{"hex":"{bytes(v).hex()}"}}'
    if isinstance(v, datetime.timedelta):
        return f'"{v.days} days {v.seconds} seconds {v.microseconds} microseconds"'
    if isinstance(v, dict):
        return encode_cell(list(v.values()))
    if isinstance(v, (list, tuple)):
        return "[" + ",".join(map(encode_cell, v)) + "]"
    return json.dumps(str(v))


def open_sqlite(database: str) -> Callable[[str], list[Any]]:
    import _sqlite3
    import ctypes
    import pathlib
    import sqlite3

    uri = pathlib.Path(database).as_uri() + "?mode=ro" if database else ":memory:"
    conn = sqlite3.connect(uri, uri=True, isolation_level=None, cached_statements=0)
    conn.execute("PRAGMA temp_store = MEMORY")
    # The module lacks sqlite3_test_control. In CPython the handle is a connection's first field.
    control = None
    if sys.implementation.name == "cpython" and os.name == "posix":
        control = getattr(ctypes.CDLL(getattr(_sqlite3, "__file__", None)), "sqlite3_test_control", None)
    mask = 0

    def run_query(sql: str) -> list[Any]:
        nonlocal mask
        if control and sql.startswith("PRAGMA planlab_optimizations"):
            if "=" in sql:
                mask = int(sql.split("=")[1])
                control(15, ctypes.c_void_p.from_address(id(conn) + object.__basicsize__), ctypes.c_uint(mask))
            return [[mask]]
        return conn.execute(sql).fetchall()

    return run_query


def open_duckdb(database: str) -> Callable[[str], list[Any]]:
    import duckdb

    conn = duckdb.connect(config={"autoinstall_known_extensions": False})
    conn.execute("SET enable_progress_bar = false")
    if database:
        catalog = os.path.basename(database).lstrip(".").split(".")[0].replace('"', '""')  # the name that DuckDB gives a file
        if catalog.lower() in ("main", "temp", "system", "memory"):
            catalog += "_db"
        path = database.replace("'", "''")
        conn.execute(f"""ATTACH '{path}' AS "{catalog}" (READ_ONLY); USE "{catalog}".main""")

    def convert_value(v: Any, data_type: Any) -> Any:
        if v is None or data_type.id not in ("map", "list", "array", "struct"):
            return v
        types = [child for _, child in data_type.children]
        if data_type.id == "map":
            entries = zip(v["key"], v["value"]) if types[0].id in ("map", "list", "array", "struct") else v.items()
            return [convert_value(x, t) for entry in entries for x, t in zip(entry, types)]
        if data_type.id == "struct":
            return [convert_value(x, t) for x, t in zip(v.values() if isinstance(v, dict) else v, types)]
        return [convert_value(item, types[0]) for item in v]

    def run_query(sql: str) -> list[Any]:
        if not re.match(r"(?is)(\s|--.*?\n|/\*.*?\*/|\()*(SELECT|WITH|FROM|VALUES)\b", sql):
            return conn.execute(sql).fetchall()
        # Python's types lose months and nanoseconds, and a time zone needs pytz, so such columns are read as text.
        types = conn.sql(sql).types
        names = [re.sub(r'(?<![\w"])(INTERVAL|TIMESTAMP_NS|TIMESTAMP WITH TIME ZONE)(?![\w"])', "VARCHAR", str(t)) for t in types]
        if names != [str(t) for t in types]:
            casts = [f"#{i + 1}" if name == str(types[i]) else f"CAST(#{i + 1} AS {name})" for i, name in enumerate(names)]
            sql = "SELECT {} FROM ({}\n)".format(", ".join(casts), sql)
        rows = conn.execute(sql).fetchall()
        if not any("MAP(" in name for name in names):
            return rows
        return [[convert_value(v, t) for v, t in zip(row, types)] for row in rows]

    return run_query


def open_spark(_: str) -> Callable[[str], list[Any]]:
    jvm = os.path.join(sys.prefix, "lib", "jvm")  # the JDK location in a conda environment
    for home in (jvm, sys.prefix):
        if os.path.exists(os.path.join(home, "bin", "java")):
            os.environ["JAVA_HOME"] = home
            break
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    os.environ["PYSPARK_PYTHON"] = sys.executable
    from pyspark.sql import SparkSession, types

    builder = SparkSession.builder
    if "--master" not in os.environ.get("PYSPARK_SUBMIT_ARGS", ""):
        builder = builder.master(os.environ.get("MASTER", "local[*]"))
    for key, value in {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "4g",
        "spark.driver.extraJavaOptions": "-Djava.io.tmpdir=" + os.getcwd(),
        "spark.local.dir": os.getcwd(),
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
    }.items():
        builder = builder.config(key, value)
    session = builder.getOrCreate()
    session.sparkContext.setLogLevel("OFF")

    def convert_value(v: Any, data_type: types.DataType) -> Any:
        if v is None:
            return None
        if isinstance(data_type, types.TimestampType):
            return v.replace(tzinfo=datetime.timezone.utc)  # collect() returns local time, and this process runs in UTC
        if isinstance(data_type, types.MapType):
            return [x for k, item in v.items() for x in (convert_value(k, data_type.keyType), convert_value(item, data_type.valueType))]
        if isinstance(data_type, types.ArrayType):
            return [convert_value(item, data_type.elementType) for item in v]
        if isinstance(data_type, types.StructType):
            return [convert_value(item, field.dataType) for item, field in zip(v, data_type.fields)]
        return v

    def run_query(sql: str) -> list[Any]:
        frame = session.sql(sql)
        return [convert_value(row, frame.schema) for row in frame.collect()]

    return run_query


def exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    if hasattr(os, "killpg"):
        os.killpg(0, 9)
    os._exit(1)


def format_error(error: Exception) -> str:
    """Return the message of error, or the root cause if it contains a Java stack trace."""
    text = str(error) or repr(error)
    causes = [line for line in text.split("\n") if line.startswith(("Caused by: ", ": "))]
    return causes[-1] if causes and "\n\tat " in text else text


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # redirect the engine's stdout, so that it cannot corrupt the replies
    threading.Thread(target=exit_with_parent, args=(os.getppid(),), daemon=True).start()
    run_query = {"sqlite": open_sqlite, "duckdb": open_duckdb, "spark": open_spark}[sys.argv[1]](sys.argv[2])
    for line in sys.stdin.buffer:
        try:
            reply = '{{"result":{}}}'.format(encode_cell(run_query(json.loads(line)["sql"])))
        except Exception as error:  # noqa: BLE001 - every engine error is sent as a reply
            reply = json.dumps({"err": format_error(error)})
        print(reply, file=replies, flush=True)
    os._exit(0)


main()
