"""Prints, for each DataFrame of build_cases, a JSON line with its export, the rows of its inputs and Spark's result.

Usage: python capture.py < exporter.java
"""
from __future__ import annotations

import base64
import datetime
import decimal
import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame, SparkSession, Window, types
from pyspark.sql import functions as F

ITERATION_COUNT = 10


def build_cases(spark: SparkSession) -> Iterator[tuple[str, DataFrame]]:
    day, amount = datetime.date, decimal.Decimal
    people = spark.createDataFrame(
        [(1, "Ann", 10, 1.5), (2, "bob", 10, float("nan")), (3, "Cy_", 20, None), (4, None, None, -2.0), (5, "Ann", 30, 1.5)],
        "id int, name string, team int, score double",
    )
    orders = spark.createDataFrame(
        [
            (1, amount("9.50"), day(2024, 1, 31), [1, 2, None], {"a": 1}),
            (1, amount("0.25"), day(2024, 2, 29), [], {"a": 2, "b": 3}),
            (3, amount("7.00"), day(2023, 12, 1), None, None),
            (None, None, None, [3], {}),
        ],
        "person int, price decimal(8,2), day date, items array<int>, tags map<string,int>",
    )
    people.createOrReplaceTempView("people")
    orders.createOrReplaceTempView("orders")
    by_id = Window.partitionBy("team").orderBy("id")

    yield "predicates", people.select(
        F.col("team").isin(10, 30), F.col("id").between(2, 4), F.col("name").like("_n%"), F.expr("name LIKE '%!_' ESCAPE '!'"),
        F.col("team").eqNullSafe(None), F.when(F.col("id") < 2, "low").when(F.col("id") < 4, "mid"), ~F.isnan("score"),
        F.expr("nullif(team, 10)"), F.expr("nvl(name, 'none')"), F.substring("name", 2, 1), F.upper("name"),
    )
    yield "arithmetic", orders.select(
        F.col("price") * (1 - F.col("price")), F.col("price") / 3, -F.col("person") % 2, F.round("price", 1),
        F.expr("try_add(2147483647, person)"), F.expr("try_cast(concat(person, '.x') AS int)"), F.col("price").cast("int"),
    )
    yield "literals", spark.sql(
        "SELECT 'null', X'00FF', 1.10, float(0.1), double('-inf'), DATE'1500-01-01', TIMESTAMP'2024-03-01 09:30:00.5', NULL, 1Y, true"
    )
    yield "times", orders.select(
        F.year("day"), F.col("day") + F.expr("INTERVAL 1 MONTH"), F.col("day") - F.expr("INTERVAL 90 DAYS"),
        F.col("day").cast("timestamp") + F.expr("INTERVAL 36 HOURS"), F.date_format("day", "yyyy/MM"), F.datediff("day", F.lit("2024-01-01")),
    )
    yield "time window", orders.groupBy(F.window(F.col("day").cast("timestamp"), "60 days", "30 days")).count()
    yield "nested", orders.select(F.struct("person", "items").alias("s"), "tags").select(
        "s.person", F.col("tags")["b"], F.array("s.person", F.lit(7))[1], F.size("s.items"), "s"
    )
    yield "lambdas", orders.select(
        F.transform("items", lambda x, i: x * i + F.col("person")), F.exists("items", lambda x: x > 2),
        F.aggregate("items", F.lit(0), lambda total, x: total + F.coalesce(x, F.lit(0))),
        F.transform("items", lambda x: F.filter("items", lambda y: y > x)),
    )
    yield "missing values", people.dropna(thresh=3).fillna({"score": 0.0, "name": "none"}).dropna(subset=["team"])
    joined = [people.join(orders, people.id == orders.person, how).select("id") for how in ("inner", "left", "right", "semi", "anti")]
    yield "joins", joined[0].union(joined[1]).union(joined[2]).union(joined[3]).union(joined[4])
    yield "using join", people.join(F.broadcast(orders.selectExpr("person AS id", "price")), "id", "full").crossJoin(spark.range(2))
    teams = people.select("team")
    yield "set operations", teams.exceptAll(teams.distinct()).union(teams.intersect(teams.where("team > 10"))).repartition(2)
    yield "aggregates", people.groupBy((F.col("id") % 2).alias("parity")).agg(
        F.count("*"), F.countDistinct("name", "team"), F.expr("sum(id) FILTER (WHERE team = 10) + id % 2"), F.avg("team"),
        F.sort_array(F.collect_set("name")), F.first("score", ignorenulls=True).isNotNull(),
    )
    yield "rollup", people.rollup("team", "name").agg(F.grouping_id(), F.max("id"))
    yield "empty rollup", people.where("id > 9").rollup("team").count()
    yield "grouping sets", spark.sql("SELECT team, name, grouping(name), sum(team) FROM people GROUP BY GROUPING SETS (team, team, name)")
    yield "session window", people.groupBy(F.col("id") % 2, F.session_window(F.timestamp_seconds(F.col("id") ** 2), "12 seconds")).count()
    yield "pivot", people.groupBy("name").pivot("team", [10, 20, 40]).sum("id")
    yield "unpivot", people.unpivot("name", ["id", "team"], "key", "value")
    yield "windows", people.select(
        "id", F.row_number().over(by_id), F.lag("name", 1, "none").over(by_id), F.lead("id").over(by_id),
        F.rank().over(Window.orderBy(F.desc("team"))), F.sum("id").over(Window.orderBy("id").rowsBetween(-2, -1)),
        F.sum("id").over(Window.orderBy(F.desc("team")).rangeBetween(-10, 0)), F.max("id").over(Window.partitionBy("name")),
        F.last("name", ignorenulls=True).over(Window.orderBy("id")),
    )
    yield "generators", orders.select("person", "tags", F.posexplode_outer("items")).select("pos", "col", F.explode("tags")).selectExpr(
        "pos", "key", "stack(2, col, value)"
    )
    yield "order", people.orderBy(F.desc_nulls_first("team"), -F.col("id")).select("name").where("name IS NOT NULL").offset(1).limit(2)
    yield "subqueries", spark.sql("""
        SELECT id, (SELECT max(price) FROM orders WHERE person = id), id NOT IN (SELECT person FROM orders WHERE price > 1)
        FROM people WHERE EXISTS (SELECT 1 FROM orders WHERE person < id) OR team = (SELECT min(team) FROM people)""")
    yield "lateral join", spark.sql("SELECT id, n FROM people JOIN LATERAL (SELECT count(*) AS n FROM orders WHERE person = id) ON n < 2")
    yield "CTE", spark.sql("WITH a AS (SELECT id FROM people WHERE id > 2), b AS (SELECT * FROM a, a AS c) SELECT count(*) FROM b, a")

    yield "drop duplicates", people.dropDuplicates(["team"])
    yield "unordered limit", people.select("id").limit(2)
    yield "generated values", people.select("id", F.rand(1), F.monotonically_increasing_id())
    yield "sample", people.select("id").sample(0.5, seed=1)
    yield "sample with replacement", people.select("id").sample(True, 2.0, seed=1)
    yield "clock", people.select("id", F.unix_timestamp())

    yield "UDF", people.select("id", F.udf(lambda n: n * 2, "int")("id").alias("doubled")).where("id > 1")
    yield "unmodelled function", people.select(F.soundex("name"), F.format_number("id", 2))
    if spark.version >= "4.1":
        yield "named argument", people.select(F.udf(lambda n: n * 2, "int")(n=F.col("id")))
        yield "calendar interval", people.select(F.make_interval("id").cast("string"))
        yield "time", people.select(F.make_timestamp(date=F.lit(day(2024, 3, 1)), time=F.lit(datetime.time(9, 30))))
    yield "file name", people.select("id", F.input_file_name()).where("id > 1")
    yield "unmodelled operator", people.limit(9).mapInPandas(lambda batches: batches, people.schema).groupBy("team").count()

    paths = spark.range(6).selectExpr("id AS source", "id + 1 AS target")
    for _ in range(ITERATION_COUNT):
        extended = paths.alias("a").join(paths.alias("b"), F.col("a.target") == F.col("b.source"), "left")
        paths = extended.select("a.source", F.coalesce("b.target", "a.target").alias("target")).distinct()
    yield "lineage", paths


def encode_value(value: Any, data_type: types.DataType) -> Any:
    """Returns value in the format of an exported literal."""
    if value is None:
        return None
    if isinstance(data_type, types.StructType):
        return [encode_value(item, field.dataType) for item, field in zip(value, data_type.fields)]
    if isinstance(data_type, types.ArrayType):
        return [encode_value(item, data_type.elementType) for item in value]
    if isinstance(data_type, types.MapType):
        return [x for k, v in value.items() for x in (encode_value(k, data_type.keyType), encode_value(v, data_type.valueType))]
    if isinstance(data_type, types.BinaryType):
        return base64.b64encode(value).decode()
    return str(data_type.toInternal(value))


def collect_rows(frame: DataFrame) -> list[Any]:
    return [encode_value(row, frame.schema) for row in frame.collect()]


def main() -> None:
    os.environ.update(TZ="UTC", PYSPARK_PYTHON=sys.executable)
    os.chdir(os.path.dirname(os.path.abspath(__file__)))
    time.tzset()
    settings = {"spark.sql.shuffle.partitions": "1", "spark.ui.enabled": "false", "spark.sql.session.timeZone": "Europe/Berlin"}
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    jvm: Any = spark._jvm
    compiler = jvm.org.codehaus.janino.SimpleCompiler()
    compiler.cook(sys.stdin.read())
    exporter = compiler.getClassLoader().loadClass("planlab.Exporter").newInstance()
    datasets = jvm.org.apache.spark.sql.Dataset if spark.version < "4" else jvm.org.apache.spark.sql.classic.Dataset
    for name, frame in build_cases(spark):
        export = json.loads(exporter.export(spark._jsparkSession, frame._jdf.queryExecution().analyzed()))
        inputs = {}
        for index, node in enumerate(export["nodes"]):
            if "callSite" in node:
                node["callSite"] = os.path.basename(node["callSite"])
            if not node["children"] or node["class"] in ("MapInPandas", "Sample") or name == "file name":
                inputs[index] = collect_rows(DataFrame(datasets.ofRows(spark._jsparkSession, exporter.getPlan(index)), spark))
        rows = None if name == "lineage" else collect_rows(frame)  # Spark needs minutes to run that plan
        print(json.dumps({"name": name, "export": export, "inputs": inputs, "rows": rows}, separators=(",", ":")), flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
