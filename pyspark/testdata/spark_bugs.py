"""DataFrame renderings of the wrong results in corpus/cases/reported. The optional argument lists the cases to run."""
import decimal
import sys
import tempfile

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.config("spark.sql.shuffle.partitions", "2").getOrCreate()
cases = {}


def register_case(*releases):
    """Register a function that returns a DataFrame which is wrong on each of releases."""
    return lambda function: cases.setdefault(function.__name__, (releases, function))


def create_table(schema, *rows):
    return spark.createDataFrame(spark.sparkContext.parallelize(rows, 1), schema)


def create_view(name, schema, *rows):
    create_table(schema, *rows).createOrReplaceTempView(name)
    return spark.table(name)


@register_case("4.0", "4.1")
def join_not_null_safe_equality():
    locks, blanks = create_table("lid int, cut int", (1, 7), (2, None)), create_table("bid int, cut int", (30, 7), (40, 9))
    return locks.join(blanks, ~((locks.cut == blanks.cut) | (locks.cut.isNull() & blanks.cut.isNull()))).select("lid", "bid")


@register_case("4.0", "4.1")
def correlated_limit_drops_order():
    buyers, offers = create_table("bid int, budget int", (1, 50), (2, 0)), create_table("price int", (30,), (80,), (10,), (60,))
    return buyers.select("bid", offers.where(F.col("budget").outer() > 0).orderBy(F.desc("price")).limit(1).scalar())


@register_case("4.0", "4.1")
def left_lateral_explode():
    items = spark.tvf.explode(F.array_repeat(F.lit(9), F.col("slots").outer()))
    return create_table("cid int, slots int", (1, 2), (2, 0)).lateralJoin(items, how="left")


@register_case("3.5", "4.0", "4.1")
def in_subquery_is_null():
    create_view("depots", "did int", (40,), (55,))
    return create_table("pid int, depot int", (1, 40), (2, None), (3, 70)).where(F.expr("depot IN (SELECT did FROM depots)").isNull())


@register_case("3.5", "4.0", "4.1")
def limit_offset_overflow():
    spark.conf.set("spark.sql.ansi.enabled", "false")
    seats, extras = create_table("sno int", (11,), (12,), (13,)), create_table("sno int", (90,))
    return seats.offset(1).union(extras).limit(2**31 - 1).agg(F.count("*"))


@register_case("3.5", "4.0", "4.1")
def rollup_of_no_rows():
    return create_table("shop int, amount int", (1, 12), (2, 30)).where("amount > 500").rollup("shop").count()


@register_case("4.0", "4.1")
def decimal_join_rounds():
    create_view("quotes", "qid int, rate decimal(38, 8)", (1, decimal.Decimal("2.496")), (2, decimal.Decimal("2.5")))
    create_view("tiers", "rate decimal(38, 2)", (decimal.Decimal("2.5"),))
    return spark.sql("SELECT qid FROM quotes q JOIN tiers t ON q.rate = t.rate")


@register_case("4.1")
def union_of_bucketed_tables():
    for name in ("north", "south"):
        create_table("k int", (1,), (2,)).write.bucketBy(2, "k").saveAsTable(name, path=f"{directory}/{name}", mode="overwrite")
    return spark.table("north").union(spark.table("south")).groupBy("k").count()


@register_case("3.5", "4.0")
def redundant_global_aggregate():
    alarms = create_table("level int", (2,), (3,)).where("level > 9")
    return alarms.agg(F.lit(7).alias("tag"), F.count("*")).groupBy("tag").agg({})


@register_case("3.5")
def count_distinct_literal():
    return create_table("level int", (2,), (3,)).where("level > 9").agg(F.countDistinct(F.lit(5)))


@register_case("3.5")
def window_limit_truncates_frame():
    by_car = Window.partitionBy("car").orderBy("secs")
    laps = create_table("car int, secs int", (1, 61), (1, 64), (1, 69), (2, 70), (2, 75))
    return laps.select("*", F.lead("secs").over(by_car).alias("next"), F.row_number().over(by_car).alias("n")).where("n = 1")


@register_case("3.5")
def hash_join_builds_left():
    spark.conf.set("spark.sql.codegen.wholeStage", "false")
    cups, lids = create_table("cid int, vol int", (1, 5), (1, 9), (2, 4)), create_table("cid int, vol int", (1, 7), (3, 1))
    return cups.hint("shuffle_hash").join(lids, (cups.cid == lids.cid) & (cups.vol < lids.vol), "left")


@register_case("3.5")
def count_bug_in_exists():
    create_view("goals", "team int", (1,), (1,))
    return create_table("tid int", (1,), (2,)).where("EXISTS (SELECT count(*) FROM goals WHERE team = tid)")


@register_case("3.5")
def count_bug_after_folding():
    create_view("goals", "team int", (1,), (1,))
    return create_table("tid int", (1,), (2,)).withColumn("n", F.expr("(SELECT count(*) FROM goals WHERE team = tid AND 1 = 0)"))


@register_case("3.5")
def null_not_in_empty_list():
    create_view("depots", "did int", (40,))
    return create_table("pid int", (1,), (2,)).where("CAST(NULL AS INT) NOT IN (SELECT did FROM depots WHERE did < 0)")


with tempfile.TemporaryDirectory() as directory:
    for name, (releases, build_dataframe) in cases.items():
        if spark.version[:3] in releases and (len(sys.argv) == 1 or name in sys.argv[1].split(",")):
            print(name, [tuple(row) for row in build_dataframe().collect()])
            spark.conf.unset("spark.sql.ansi.enabled")
            spark.conf.unset("spark.sql.codegen.wholeStage")
