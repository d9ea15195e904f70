"""A DataFrame job whose join Spark 4.0 and 4.1 get wrong."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
locks = spark.createDataFrame([(1, 7), (2, None)], "lid int, cut int")
blanks = spark.createDataFrame([(30, 7), (40, 9)], "bid int, cut int")

fits = (locks.cut == blanks.cut) | (locks.cut.isNull() & blanks.cut.isNull())
misfits = locks.join(blanks, ~fits).select("lid", "bid")
print(len(misfits.collect()), "misfits")
