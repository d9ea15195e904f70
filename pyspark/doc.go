// Package pyspark checks the actions of an unchanged PySpark job.
//
// [RunJob] starts the job with the Python code of package hook in its interpreter. At each action the hook connects to a private
// socket, and planlab drives the job's JVM through it: package catalyst imports the analyzed plan, the naive path evaluates that
// on the plan's inputs, and package diff judges the rows that the job received. Everything that planlab runs in Spark runs in a
// clone of the job's session.
package pyspark
