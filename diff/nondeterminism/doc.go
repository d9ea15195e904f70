// Package nondeterminism decides whether a result is a legal answer to a query that may have several.
//
// The naive path records the free choices that it makes on the data, such as a LIMIT that cuts through a tie. An [Oracle]
// enumerates the legal answers if they are few. Otherwise it compares what the choices cannot change: the row count, the
// deterministic columns, and each row's membership in a superset of all answers. Unknown operators are nondeterministic.
package nondeterminism
