package compare

import (
	"cmp"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// getTieGroups numbers the runs of rows that tie in q's ORDER BY, given the sorted rows with their hidden columns.
// A table, for which q is nil, has no ties. If the keys of rowCount rows are not known, all rows tie.
func getTieGroups(q *logical.Query, sorted []value.Row, rowCount int) []int {
	if q == nil {
		return logical.AllOrdinals(rowCount)
	}
	groups := make([]int, rowCount)
	if len(sorted) != rowCount {
		return groups
	}
	keys := GetSortKeyIndexes(q)
	for i := 1; i < rowCount; i++ {
		groups[i] = groups[i-1]
		if !IsTied(q, keys, sorted[i-1], sorted[i]) {
			groups[i]++
		}
	}
	return groups
}

// IsTied reports whether two of q's rows are equal in the sort keys at the indexes keys.
func IsTied(q *logical.Query, keys []int, a, b value.Row) bool {
	return !slices.ContainsFunc(keys, func(key int) bool { return !q.Dialect.Collation.Equal(a[key], b[key]) })
}

// GetSortKeyIndexes returns the index of each of q's sort keys in a row that has the hidden columns.
func GetSortKeyIndexes(q *logical.Query) (indexes []int) {
	for _, key := range q.Order {
		indexes = append(indexes, slices.Index(q.Plan.Columns(), key.Expr.(*logical.Column)))
	}
	return indexes
}

// HasCommonOrder reports whether one order of the rows satisfies the tie groups of both a and b, which must be equal as bags.
func (c *Matcher) HasCommonOrder(a, b MatchedResult) bool {
	if slices.EqualFunc(a.Rows, b.Rows, c.Rules.AreRowsEqual) {
		return true
	}
	var groupPairs [][2]int
	for i, partner := range c.Rules.matchRows(a.Rows, b.Rows) {
		if partner != noPartner {
			groupPairs = append(groupPairs, [2]int{a.tieGroups[i], b.tieGroups[partner]})
		}
	}
	slices.SortFunc(groupPairs, func(x, y [2]int) int { return slices.Compare(x[:], y[:]) })
	return slices.IsSortedFunc(groupPairs, func(x, y [2]int) int { return cmp.Compare(x[1], y[1]) })
}

// matchRows returns, for each left row, the index of an equal right row or noPartner. Identical rows match in sequence.
func (b Rules) matchRows(left, right []value.Row) []int {
	getKey := func(row value.Row) string { return string(b.Collation.AppendRowKey(nil, row[:len(b.Columns)])) }
	queues, paired := map[string][]int{}, make([]bool, len(right))
	for i, row := range right {
		key := getKey(row)
		queues[key] = append(queues[key], i)
	}
	partners := slices.Repeat([]int{noPartner}, len(left))
	var leftIndexes []int
	var leftRows []value.Row
	for i, row := range left {
		if key := getKey(row); len(queues[key]) > 0 {
			partners[i], queues[key] = queues[key][0], queues[key][1:]
			paired[partners[i]] = true
		} else {
			leftIndexes, leftRows = append(leftIndexes, i), append(leftRows, row)
		}
	}
	rightIndexes := slices.DeleteFunc(logical.AllOrdinals(len(right)), func(i int) bool { return paired[i] })
	for i, partner := range b.matchFloatRows(leftRows, FilterUnpaired(right, paired)) {
		if partner != noPartner {
			partners[leftIndexes[i]] = rightIndexes[partner]
		}
	}
	return partners
}

// FindUnsortedRow returns the index of the first row of source that violates the first len(keys) sort keys of q, or -1.
// keys are the ordinals of those sort keys in source.
func FindUnsortedRow(q *logical.Query, keys []int, source logical.Source) (int, error) {
	var previous value.Row
	index, order := -1, 0
	for split := 0; split < source.SplitCount() && len(keys) > 0; split++ {
		err := source.Scan(split, keys, func(row value.Row) bool {
			order = 0
			for i := 0; i < len(previous) && order == 0; i++ {
				order = q.Order[i].Compare(q.Dialect.Collation, previous[i], row[i])
			}
			index++
			previous = append(previous[:0], row...)
			return order <= 0
		})
		if err != nil || order > 0 {
			return index, err
		}
	}
	return -1, nil
}

// FindMisorderedTieGroup checks an order by hidden sort keys: each run of tied rows in expected must have the same sum of
// row hashes as the rows of actual at the same indexes. It returns the start index of the first run that does not, or -1.
// expected has the hidden columns of q, and the two sources must be equal as bags.
func (b Rules) FindMisorderedTieGroup(q *logical.Query, expected, actual logical.Source) (int, error) {
	keys, splitter := GetSortKeyIndexes(q), rowSplitter{rules: b}
	hashRow := func(row value.Row) uint64 {
		splitter.splitRow(row)
		return xxh3.Hash(splitter.key)
	}
	var actualErr error
	nextActual, stop := iter.Pull(func(yield func(value.Row) bool) { actualErr = scanInOrder(actual, len(q.Columns()), yield) })
	defer stop()
	var previous value.Row
	var hashDifference uint64
	index, groupStart := 0, 0
	err := scanInOrder(expected, len(q.Plan.Columns()), func(row value.Row) bool {
		if index > 0 && !IsTied(q, keys, previous, row) {
			if hashDifference != 0 {
				return false
			}
			groupStart = index
		}
		actualRow, ok := nextActual()
		if ok {
			hashDifference += hashRow(row) - hashRow(actualRow)
			index++
			previous = append(previous[:0], row...)
		}
		return ok
	})
	if err != nil || actualErr != nil || int64(index) == expected.Len() {
		return -1, cmp.Or(err, actualErr)
	}
	return groupStart, nil
}

// scanInOrder calls yield with the first columnCount values of each row of source. The row is reused between calls.
func scanInOrder(source logical.Source, columnCount int, yield func(value.Row) bool) error {
	table := &logical.Table{Columns: make([]logical.TableColumn, columnCount), Source: source}
	return table.ForEachRow(yield)
}
