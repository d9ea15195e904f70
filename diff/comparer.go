package diff

import (
	"fmt"
	"math"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Comparer compares results of two sides whose columns it has matched.
type Comparer struct {
	matcher   *compare.Matcher
	sides     [2]compare.Side
	keepsRows bool
}

// NewComparer matches the columns of a and b, as CompareSides does. It returns an error if the matching is ambiguous.
func NewComparer(a, b Side, options SideOptions) (*Comparer, error) {
	sides, err := options.selectColumns([2]Side{a, b})
	if err != nil {
		return nil, err
	}
	return newComparer(sides, options, [2]compare.FloatTransport{})
}

func newComparer(sides [2]selectedSide, options SideOptions, transports [2]compare.FloatTransport) (c *Comparer, err error) {
	c = &Comparer{keepsRows: options.KeepRows}
	for i, s := range sides {
		c.sides[i] = compare.Side{Name: s.Name, Columns: s.columns, Query: s.selectedQuery, Transport: transports[i]}
	}
	matchOptions := compare.MatchOptions{
		Trim: options.Trim, IgnoreCase: options.IgnoreCase,
		ByValue: sides[0].hasOwnEngine || sides[1].hasOwnEngine,
		Ordered: options.Ordered, ByPosition: options.ByPosition, ColumnOrder: options.ColumnOrder,
	}
	for _, name := range options.Key {
		matchOptions.Key = append(matchOptions.Key, options.resolveName(name))
	}
	for _, margin := range options.Tolerances {
		margin.Column = options.resolveName(margin.Column)
		matchOptions.Margins = append(matchOptions.Margins, margin)
	}
	if options.Engine != nil && options.Engine.Dialect() != nil {
		matchOptions.Zone = options.Engine.Dialect().Zone
	}
	c.matcher, err = compare.NewMatcher(c.sides, matchOptions)
	return c, err
}

// AreResultsEqual reports whether a and b have the same rows and, with SideOptions.Ordered, whether one order satisfies
// both queries. Each must be a result of the naive path: sorted, and with its hidden columns.
func (c *Comparer) AreResultsEqual(a, b []value.Row) bool {
	m := c.matcher
	return len(a) == len(b) && m.SchemaDifference == "" && m.AreEqual(m.NewResult(0, a, a), m.NewResult(1, b, b))
}

// readResult reads all rows of side into memory.
func (c *Comparer) readResult(side int, e *evaluatedSide) (compare.MatchedResult, error) {
	rows, err := logical.ReadColumns(e.source, logical.AllOrdinals(len(c.sides[side].Columns)+e.hiddenColumnCount))
	if e.oracle != nil {
		return c.matcher.NewResult(side, rows, e.oracle.FirstRun.Rows), err
	}
	return c.matcher.NewResult(side, rows, rows), err
}

// compareOrder sets r's verdict by the row order of sides, which must be equal as bags.
func (c *Comparer) compareOrder(r *Report, sides [2]*evaluatedSide) error {
	a, err := c.readResult(0, sides[0])
	if err != nil {
		return err
	}
	b, err := c.readResult(1, sides[1])
	if err != nil {
		return err
	}
	for i := range a.Rows {
		if c.matcher.Rules.AreRowsEqual(a.Rows[i], b.Rows[i]) {
			continue
		}
		width := len(c.matcher.Rules.Columns)
		r.Verdict = Different
		r.Reason = fmt.Sprintf("the rows are the same, in another order: row %d is %s in %s and %s in %s",
			i+1, a.Rows[i][:width], r.SideNames[0], b.Rows[i][:width], r.SideNames[1])
		if c.matcher.HasCommonOrder(a, b) {
			r.Verdict, r.Reason = Undetermined, r.Reason+", but no ORDER BY fixes the order of the rows that moved"
		}
		break
	}
	return nil
}

// compareBags sets r's verdict and differences by the rows of sides, in any order.
func (c *Comparer) compareBags(r *Report, sides [2]*evaluatedSide) error {
	m, maxCopies := c.matcher, SampleRows
	if c.keepsRows {
		maxCopies = math.MaxInt
	}
	inputs := [2]compare.Input{m.NewInput(0, sides[0].source), m.NewInput(1, sides[1].source)}
	err := c.setDifference(r, m.Rules, m.KeyIndexes, func(yield func(*compare.Difference)) error {
		return m.Rules.ForEachDifference(inputs, m.KeyIndexes, maxCopies, yield)
	})
	r.Verdict = Different
	if r.Missing.Count+r.Extra.Count+r.Changed.Count == 0 && m.SchemaDifference == "" {
		r.Verdict = Same
	}
	if err != nil || m.KeyIndexes == nil {
		return err
	}
	for side, input := range inputs {
		repeated, err := m.Rules.FindRepeatedKeys(input, m.KeyIndexes)
		if err != nil {
			return err
		}
		if repeated.KeyCount > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("the key is not unique in %s: %d rows share %d of its values, such as %s; "+
				"their changes are paired in sort order", r.SideNames[side], repeated.RowCount, repeated.KeyCount, repeated.Example.ForDisplay(m.GetZone(0))))
		}
	}
	return nil
}
