// Package diff checks an engine's result against the naive path's, and diagnoses a difference.
//
// [Check] returns a [Report], which is a plain value. [Diagnose] takes the engine again, and finds the switch to blame, the
// first operator that differs and a minimal reproducer. [CompareSides] compares two queries or tables.
//
// Results are bags, and order counts only as far as ORDER BY fixes it. Package compare defines row equality, nondeterminism
// handles queries with several legal answers, blame searches switches and operators, and shrink reduces a case.
package diff
