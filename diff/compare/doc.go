// Package compare compares bags of rows, in memory or from sources of any size.
//
// Two rows are equal if each pair of values is: NULL equals NULL, NaN equals NaN, numbers compare by value whatever their
// types, and text compares by its bytes. Floats compare exactly unless the query computes them; they may then differ by
// [Tolerance]. [Rules] compares two results of one query, and [Matcher] two results whose columns or types may differ.
package compare
