package frame

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

// Filter returns the rows for which predicate is true. As in Spark, predicate can reference a column that Select dropped.
func (f *Frame) Filter(predicate string) *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		tree, source, err := parseFragment(f.session, parser.ParseExpr, predicate)
		if err != nil {
			return nil, err
		}
		ref := f.newReference()
		filter, err := f.session.sql.AnalyzeFilter(ref.exposeAll(), tree, source)
		if err != nil {
			return nil, err
		}
		return f.session.newFrame("filter", filter, f.visibleCount, ref.order), nil
	})
}

// OrderBy sorts by keys such as "amount DESC".
func (f *Frame) OrderBy(keys ...string) *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		if len(keys) == 0 {
			return nil, errors.New("frame: OrderBy requires at least 1 key")
		}
		sortItems, source, err := parseFragments(f.session, parser.ParseSortItems, keys)
		if err != nil {
			return nil, err
		}
		ref := f.newReference()
		ref.order = nil
		selectAll := []ast.SelectItem{{Expr: &ast.Star{}}}
		project, order, err := f.session.sql.AnalyzeProjection(ref.exposeAll(), selectAll, nil, sortItems, source)
		if err != nil {
			return nil, err
		}
		for i, column := range ref.visible {
			project.Items[i].Col.Table = column.Table
		}
		for _, item := range project.Items[f.visibleCount:] {
			item.Col.Name = "" // a computed sort key must not be resolvable by name
		}
		sorted := f.session.newProjectionFrame("order_by", ref, project, f.visibleCount)
		sorted.order = order
		return sorted, nil
	})
}

// Limit returns the first n rows. Without a preceding OrderBy, the choice of rows is nondeterministic.
func (f *Frame) Limit(n int64) *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		if n < 0 {
			return nil, fmt.Errorf("frame: Limit: n must be non-negative, got %d", n)
		}
		ref := f.newReference()
		return f.session.newFrame("limit", &logical.Limit{Input: ref.plan, Count: n, Order: ref.order}, f.visibleCount, ref.order), nil
	})
}

// Distinct removes duplicate rows.
func (f *Frame) Distinct() *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		return f.session.newUnorderedFrame("distinct", &logical.Distinct{Input: f.buildVisiblePlan()}), nil
	})
}

// DropDuplicates returns one arbitrary row for each distinct value of the columns that match names.
// A name denotes all the columns that have it. Without names, DropDuplicates is Distinct.
func (f *Frame) DropDuplicates(names ...string) *Frame {
	if len(names) == 0 {
		return f.Distinct()
	}
	return f.deriveFrame(func() (*Frame, error) {
		input := f.buildVisiblePlan()
		keys, err := f.session.resolveColumns(input.Columns(), names)
		if err != nil {
			return nil, err
		}
		limit := &logical.Limit{Input: input, Count: 1, PartitionBy: logical.ColumnExprs(keys), DistinctOn: true}
		return f.session.newUnorderedFrame("drop_duplicates", limit), nil
	})
}

// Grouped is a frame with grouping keys.
type Grouped struct {
	frame *Frame
	keys  []string
}

// GroupBy groups by the expressions keys. Without keys, all rows form one group.
func (f *Frame) GroupBy(keys ...string) Grouped { return Grouped{f, keys} }

// Agg returns one row per group: its keys, followed by aggregates such as "sum(amount) AS total".
func (g Grouped) Agg(aggregates ...string) *Frame {
	session := g.frame.session
	return g.frame.deriveFrame(func() (*Frame, error) {
		if len(g.keys)+len(aggregates) == 0 {
			return nil, errors.New("frame: Agg requires at least 1 grouping key or aggregate")
		}
		items, source, err := parseFragments(session, parser.ParseSelectItems, slices.Concat(g.keys, aggregates))
		if err != nil {
			return nil, err
		}
		var groupBy []ast.Expr
		for i, item := range items[:len(g.keys)] {
			// An ordinal shares the select item's expression, even a volatile one, and prevents reading a constant key as an ordinal.
			key := item.Expr
			if !session.sql.Dialect().GroupByNumberIsConstant {
				key = &ast.Literal{Pos: key.Position(), Kind: ast.NumberLiteral, Text: strconv.Itoa(i + 1)}
			}
			groupBy = append(groupBy, key)
		}
		input := g.frame.buildVisiblePlan()
		project, _, err := session.sql.AnalyzeProjection(sql.Input{Plan: input, Visible: input.Columns()}, items, groupBy, nil, source)
		if err != nil {
			return nil, err
		}
		return session.newUnorderedFrame("agg", project), nil
	})
}
