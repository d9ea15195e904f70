package diff

import (
	"cmp"
	"context"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/diff/internal/plans"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Side is one of two results to compare: a table, or a query.
type Side struct {
	Name  string
	Table *logical.Table
	Query *logical.Query
	// Engine, if not nil, runs Query in place of SideOptions.Engine. Types are then matched by value.
	Engine engine.Engine
}

// SideOptions configure the comparison of two sides.
type SideOptions struct {
	Options
	ColumnSelection
	// Engine runs the queries. Nil means the naive path.
	Engine engine.Engine
	// Key names columns by which a missing and an extra row are paired as one changed row. They have no tolerance.
	Key []string
	// Tolerances are the differences that are allowed in numbers and times.
	Tolerances []compare.Margin
	// Trim ignores white space at the ends of text, and IgnoreCase its letter case.
	Trim, IgnoreCase bool
	// SkipChecksums transfers all rows of two large stored tables that have a Key.
	SkipChecksums bool
	// KeepRows stores all differing rows in Report.DifferingRows.
	KeepRows bool
	// Ordered also compares the order of the rows.
	Ordered bool
	// ByPosition matches columns, and renamed struct fields, by position.
	ByPosition bool
	// ColumnOrder, with ByPosition, maps each column of the first side to its index in the second. Nil is the identity.
	ColumnOrder []int
}

// ExpectedName returns the name of the source of the expected rows.
func (r *Report) ExpectedName() string { return cmp.Or(r.SideNames[0], "the naive path") }

// ActualName returns the name of the source of the actual rows.
func (r *Report) ActualName() string { return cmp.Or(r.SideNames[1], r.Engine.String()) }

// Columns returns the names and types of the columns.
func (s Side) Columns() (columns []value.Field) {
	if s.Table == nil {
		return logical.ColumnFields(s.Query.Columns())
	}
	for _, c := range s.Table.Columns {
		columns = append(columns, value.Field{Name: c.Name, Type: c.Type})
	}
	return columns
}

func (s Side) hasLiveTables() bool { return s.Query != nil && len(plans.ListLiveTables(s.Query)) > 0 }

// CompareSides compares two tables or queries. Expected is a, and Actual is b. Swapping them does not change the verdict.
func CompareSides(ctx context.Context, a, b Side, options SideOptions) *Report {
	r := &Report{SideNames: [2]string{a.Name, b.Name}, Engine: engine.Info{Name: "naive"}}
	if options.Engine != nil {
		r.Engine = options.Engine.Info()
	}
	selected, err := options.selectColumns([2]Side{a, b})
	if err != nil {
		return r.setError(err)
	}
	for i, s := range selected {
		if s.hasOwnEngine {
			r.SideEngines[i] = s.Engine.Info()
		}
	}
	endSnapshots, err := beginSnapshots(ctx, selected)
	defer endSnapshots()
	if err != nil {
		return r.setError(err)
	}
	sides, err := options.evaluateSides(ctx, r, selected)
	if err != nil {
		return r.setError(err)
	}
	c, err := newComparer(selected, options, [2]compare.FloatTransport{sides[0].transport, sides[1].transport})
	if err != nil {
		return r.setError(err)
	}
	r.Notes, r.Reason = append(r.Notes, c.matcher.Notes...), c.matcher.SchemaDifference
	err = c.compareBags(r, sides)
	if err == nil && options.Ordered && r.Verdict == Same {
		err = c.compareOrder(r, sides)
	}
	if err == nil && c.matcher.SchemaDifference == "" {
		err = c.applyFreeChoices(ctx, r, sides)
		r.applyUncheckedViews(a, b)
	}
	if err != nil {
		return r.setError(err)
	}
	return r
}
