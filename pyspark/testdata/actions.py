"""Each line with an "expect" comment is an action, and gives its name, its verdict and the source of its rows.

The optional argument is a comma-separated list of the functions to run.
"""
import datetime
import decimal
import pathlib
import random
import sys
import tempfile

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.config("spark.sql.shuffle.partitions", "2").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "Europe/Oslo")
orders = spark.sql("VALUES (1, 'ann', 5), (2, 'ann', 7), (3, 'bob', NULL), (4, NULL, 1)").toDF("id", "customer", "amount")
totals = orders.groupBy("customer").agg(F.sum("amount").alias("total"))


def run_actions(directory):
    assert len(totals.collect()) == 3  # expect: collect same received
    assert totals.count() == 3  # expect: count same received
    assert not totals.isEmpty()  # expect: isEmpty same received
    assert totals.orderBy("customer").first().total == 1  # expect: first same received
    totals.orderBy(F.desc("customer")).show(2)  # expect: show same rerun
    assert totals.rdd.getNumPartitions() > 0  # expect: rdd same rerun
    totals.localCheckpoint()  # expect: localCheckpoint same written
    spark.conf.set("spark.sql.execution.arrow.pyspark.enabled", "true")
    assert len(totals.toPandas()) == 3  # expect: toPandas same received
    spark.conf.unset("spark.sql.execution.arrow.pyspark.enabled")
    assert spark.sql("SHOW FUNCTIONS LIKE 'abs'").count() == 1


def run_types(directory):
    schema = (
        "a tinyint, b smallint, c bigint, d float, e double, f decimal(38, 10), g decimal(5, 2), h binary, i date, j timestamp, "
        "k timestamp_ntz, l array<smallint>, m map<string, array<decimal(20, 0)>>, n struct<x: boolean, y: string>"
    )
    row = (
        -1, -300, -(2**63), 0.1, float("nan"), decimal.Decimal("-1e20"), decimal.Decimal("0.50"), bytearray(b"\x00\xff"),
        datetime.date(1500, 3, 1), datetime.datetime(2024, 10, 27, 0, 30, 0, 7, datetime.timezone.utc),
        datetime.datetime.fromisoformat("1969-12-31 23:59:59.500"), [1, None, -2], {"é": [decimal.Decimal(10**19)]}, (True, ""),
    )
    frame = spark.createDataFrame([row, (None,) * len(row)], schema)
    frame.union(frame).collect()  # expect: collect same received
    orders.select(F.make_dt_interval("id").alias("span")).distinct().collect()  # expect: collect same rerun


def run_writes(directory):
    totals.write.parquet(f"{directory}/totals")  # expect: write same written
    stored = spark.read.parquet(f"{directory}/totals")
    stored.where("total > 1").write.mode("append").parquet(f"{directory}/totals")  # expect: write same written
    assert spark.read.parquet(f"{directory}/totals").count() == 4  # expect: count same received
    totals.write.mode("ignore").parquet(f"{directory}/totals")
    orders.write.partitionBy("customer").json(f"{directory}/json")  # expect: write same written
    times = orders.select("id", F.timestamp_seconds("id").alias("time"))
    times.write.csv(f"{directory}/csv", timestampFormat="HH:mm")  # expect: write same rerun
    orders.write.saveAsTable("stored_orders", path=f"{directory}/table")  # expect: write same written
    spark.sql("INSERT INTO stored_orders SELECT * FROM stored_orders WHERE id = 1")  # expect: write same rerun
    assert spark.table("stored_orders").count() == 5  # expect: count same received
    spark.sql("DROP TABLE stored_orders")


def run_nondeterminism(directory):
    orders.dropDuplicates(["customer"]).collect()  # expect: collect undetermined received
    assert orders.dropDuplicates(["customer"]).count() == 3  # expect: count same received
    orders.take(2)  # expect: take undetermined received
    orders.select("id", F.rand(), F.monotonically_increasing_id()).collect()  # expect: collect undetermined received
    first = F.row_number().over(Window.partitionBy("customer").orderBy("id")) == 1
    orders.withColumn("is_first", first).collect()  # expect: collect same received


def run_user_code(directory):
    call_count = spark.sparkContext.accumulator(0)

    @F.udf("int")
    def count_letters(text):
        call_count.add(1)
        return len(text or "")

    orders.select(count_letters("customer")).collect()  # expect: collect same received
    assert call_count.value == 4
    draws = spark.sparkContext.parallelize([1, 2], 1).map(lambda key: (key, random.SystemRandom().random()))
    spark.createDataFrame(draws, "key int, draw double").where("key > 0").collect()  # expect: collect undetermined received


def run_sql(directory):
    orders.createOrReplaceTempView("orders")
    ranked = spark.sql("SELECT customer FROM orders o WHERE EXISTS (SELECT 1 FROM orders WHERE id > o.id) ORDER BY id")
    ranked.collect()  # expect: collect same received
    ranked.show(1)  # expect: show same rerun
    spark.sql("SELECT count(*) AS n FROM orders").where("n > 1").collect()  # expect: collect same received
    spark.catalog.dropTempView("orders")


def run_stale_cache(directory):
    path = pathlib.Path(directory, "numbers.csv")
    path.write_text("1\n2\n")
    doubled = spark.read.csv(str(path), schema="n int").selectExpr("2 * n").cache()
    doubled.collect()  # expect: collect same received
    path.write_text("3\n4\n")
    doubled.collect()  # expect: collect undetermined received
    assert doubled.storageLevel.useMemory
    doubled.unpersist()


def run_malformed_records(directory):
    path = pathlib.Path(directory, "malformed.csv")
    path.write_text("1,1\n2,two\n")
    pairs = spark.read.csv(str(path), schema="a int, b int", mode="DROPMALFORMED")
    assert pairs.count() == 2  # expect: count undetermined received


def run_lost_rows(directory):
    customers = spark.sql("VALUES ('ann '), ('bob')").toDF("name")
    orders.join(customers, orders.customer == customers.name).collect()  # expect: collect same received


def run_large_input(directory):
    numbers = spark.range(30_000, numPartitions=2)
    assert numbers.where("id % 3 = 0").count() == 10_000  # expect: count same received in Spark
    numbers.where("id < 1500").selectExpr("id", "array(CAST(id AS STRING))").collect()  # expect: collect same received in Spark
    numbers.write.parquet(f"{directory}/numbers")  # expect: write same written in Spark


def run_failure(directory):
    try:
        orders.select(F.raise_error(F.col("customer"))).collect()
    except Exception as error:  # noqa: BLE001 - its class depends on the release
        assert "ann" in str(error)
    else:
        raise AssertionError("the action did not fail")


settings = spark.sql("SET").collect()
with tempfile.TemporaryDirectory() as temporary_directory:
    for name, function in list(globals().items()):
        if name.startswith("run_") and (len(sys.argv) == 1 or name in sys.argv[1].split(",")):
            function(temporary_directory)
assert spark.sql("SET").collect() == settings
assert spark.sql("SHOW TABLES").collect() == []
