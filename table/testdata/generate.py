"""Writes the binary fixtures of this directory. It needs pyarrow and pyspark."""

import bz2
import datetime
import shutil
import struct
import tempfile
import uuid
from pathlib import Path

import pyarrow as pa
from pyarrow import ipc, parquet
from pyspark.sql import SparkSession

DIRECTORY = Path(__file__).parent
DATES_QUERY = """
SELECT d, timestamp(d) + INTERVAL 5 HOURS AS t, named_struct('a', array(timestamp(d))) AS n
FROM VALUES (DATE'0001-01-01'), (DATE'1500-03-01'), (DATE'1582-10-15'), (DATE'9999-12-31') AS v(d)"""


def write_arrow_fixtures() -> None:
    half_floats = pa.py_buffer(struct.pack("<2e", 2**-24, -1.5))
    table = pa.table(
        {
            "id": pa.array([uuid.UUID(int=255).bytes, None], pa.uuid()),
            "clock": pa.array([datetime.time(23, 59, 59, 500000), None], pa.time64("ns")),
            "span": pa.array([-90 * 10**9, None], pa.duration("ns")),
            "fine": pa.array([1001, 1000], pa.duration("ns")),
            "half": pa.Array.from_buffers(pa.float16(), 2, [None, half_floats]),
            "document": pa.array(["[1]", None], pa.json_()),
            "spans": pa.array([[("k", [1, None]), ("l", None), ("m", [])], None], pa.map_(pa.string(), pa.list_(pa.duration("s")))),
        }
    )
    parquet.write_table(table, DIRECTORY / "types.parquet", data_page_version="2.0", write_statistics=False)
    with ipc.new_file(DIRECTORY / "types.arrow", table.schema, options=ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table, max_chunksize=1)


def write_spark_fixtures() -> None:
    spark = SparkSession.builder.master("local[1]").getOrCreate()
    for name, mode, zone in [("corrected", "CORRECTED", "UTC"), ("legacy", "LEGACY", "UTC"), ("legacy_tokyo", "LEGACY", "Asia/Tokyo")]:
        spark.conf.set("spark.sql.session.timeZone", zone)
        spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", mode)
        spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", mode)
        spark.conf.set("spark.sql.parquet.writeLegacyFormat", mode == "LEGACY")
        with tempfile.TemporaryDirectory() as output_directory:
            spark.sql(DATES_QUERY).coalesce(1).write.parquet(output_directory, mode="overwrite", compression="lz4")
            shutil.copy(next(Path(output_directory).glob("part-*")), DIRECTORY / f"spark_{name}.parquet")
    spark.stop()


if __name__ == "__main__":
    (DIRECTORY / "rows.csv.bz2").write_bytes(bz2.compress(b"n\n1\n") + bz2.compress(b"2\n"))
    write_arrow_fixtures()
    write_spark_fixtures()
