package logical

import (
	"fmt"
	"slices"
)

// collectReadColumns returns the columns on which the rows of p depend: its own, and those that an operator at any depth
// uses. A column that only passes through projections and views, and is then dropped, is not among them.
func collectReadColumns(p Plan) map[*Column]bool {
	pending := slices.Clone(p.Columns())
	// useCounts counts the references to a column, and sources maps a column to the one that it copies.
	useCounts, sources := map[*Column]int{}, map[*Column][]*Column{}
	Visitor{
		OnPlan: func(p Plan) {
			switch p := p.(type) {
			case *Project:
				for _, item := range p.Items {
					if column, ok := item.Expr.(*Column); ok {
						useCounts[column]--
						sources[item.Col] = append(sources[item.Col], column)
					}
				}
			case *ViewRef:
				viewColumns := p.View.Plan.Columns()
				for i, column := range p.Cols {
					sources[column] = append(sources[column], viewColumns[p.Ordinals[i]])
				}
			case *Filter, *Join, *Aggregate, *Window, *Sort, *Limit, *Generate: // which read only what their expressions name
			default:
				for _, input := range Inputs(p) {
					pending = append(pending, input.Columns()...)
				}
			}
		},
		OnExpr: func(e Expr) {
			if column, ok := e.(*Column); ok {
				useCounts[column]++
			} else if subquery, ok := e.(*Subquery); ok && subquery.Kind != Exists {
				pending = append(pending, subquery.Plan.Columns()...)
			}
		},
	}.VisitGraph(p)
	for column, count := range useCounts {
		if count > 0 {
			pending = append(pending, column)
		}
	}
	isRead := map[*Column]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if column := pending[0]; !isRead[column] {
			isRead[column], pending = true, append(pending, sources[column]...)
		}
	}
	return isRead
}

// CheckColumnSupported returns an error if the column at ordinal has an UnsupportedReason.
func (t *Table) CheckColumnSupported(ordinal int) error {
	if column := &t.Columns[ordinal]; column.UnsupportedReason != "" {
		return fmt.Errorf("cannot read column %s of table %s: %s", column.Name, t.Name, column.UnsupportedReason)
	}
	return nil
}

// CheckColumnsSupported returns an error if p reads an unsupported column of a table that is not in an engine.
func CheckColumnsSupported(p Plan) error {
	t, ordinal := FindReadColumn(p, func(t *Table, ordinal int) bool { return !t.InEngine && t.Columns[ordinal].UnsupportedReason != "" })
	if t == nil {
		return nil
	}
	return t.CheckColumnSupported(ordinal)
}

// FindReadColumn returns a table's column that satisfies matches and on which the rows of p depend, or a nil table.
func FindReadColumn(p Plan, matches func(t *Table, ordinal int) bool) (t *Table, ordinal int) {
	var isRead map[*Column]bool // computed only if a column matches
	Visitor{OnPlan: func(node Plan) {
		scan, ok := node.(*Scan)
		for i := 0; ok && t == nil && i < len(scan.Cols); i++ {
			if !matches(scan.Table, scan.Ordinals[i]) {
				continue
			}
			if isRead == nil {
				isRead = collectReadColumns(p)
			}
			if isRead[scan.Cols[i]] {
				t, ordinal = scan.Table, scan.Ordinals[i]
			}
		}
	}}.VisitGraph(p)
	return t, ordinal
}
