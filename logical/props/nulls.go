package props

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// NotNullColumns returns those of p's columns that are never NULL.
func NotNullColumns(d *dialect.Dialect, p logical.Plan) (cols logical.ColumnSet) {
	switch p := p.(type) {
	case *logical.Scan:
		for i, ordinal := range p.Ordinals {
			if p.Table.Columns[ordinal].NotNull {
				cols = append(cols, p.Cols[i])
			}
		}
	case *logical.Filter:
		return NotNullColumns(d, p.Input).With(NullRejectedColumns(p.Cond).Intersect(p.Columns())...)
	case *logical.Project:
		return findNotNullItems(d, p.Items, NotNullColumns(d, p.Input))
	case *logical.Aggregate:
		if p.Sets == nil {
			cols = findNotNullItems(d, p.Keys, NotNullColumns(d, p.Input))
		}
		for _, agg := range p.Aggs {
			if agg.Fn.Traits().NullOnlyOnNullInput {
				cols = append(cols, agg.Col)
			}
		}
	case *logical.Join:
		if !p.Kind.PreservesRight() {
			cols = NotNullColumns(d, p.Left)
		}
		if p.Kind == logical.Inner || p.Kind == logical.Right {
			cols = append(cols, NotNullColumns(d, p.Right)...)
		}
		if p.Kind == logical.Inner || p.Kind == logical.Semi {
			cols = cols.With(NullRejectedColumns(p.Cond).Intersect(p.Columns())...)
		}
	case *logical.Distinct, *logical.Sort, *logical.Limit, *logical.Window, *logical.Generate:
		return NotNullColumns(d, logical.Inputs(p)[0])
	default: // every column may be NULL
	}
	return cols
}

func findNotNullItems(d *dialect.Dialect, items []logical.Item, notNull logical.ColumnSet) (cols logical.ColumnSet) {
	for _, item := range items {
		if IsNeverNull(d, item.Expr, notNull) {
			cols = append(cols, item.Col)
		}
	}
	return cols
}

// IsNeverNull reports whether e is never NULL, given that the columns in notNull are never NULL.
func IsNeverNull(d *dialect.Dialect, e logical.Expr, notNull logical.ColumnSet) bool {
	isNeverNull := func(e logical.Expr) bool { return IsNeverNull(d, e, notNull) }
	areNeverNull := func(list ...logical.Expr) bool {
		return !slices.ContainsFunc(list, func(e logical.Expr) bool { return !isNeverNull(e) })
	}
	switch e := e.(type) {
	case *logical.Column:
		return notNull.Contains(e)
	case *logical.Literal:
		return !e.Value.IsNull()
	case *logical.IsNull:
		return true
	case *logical.Not:
		return isNeverNull(e.Arg)
	case *logical.Logic:
		return areNeverNull(e.Args...)
	case *logical.Compare:
		return e.Op == logical.NullSafeEq || areNeverNull(e.Left, e.Right)
	case *logical.Case:
		return areNeverNull(e.Then...) && isNeverNull(e.Else)
	case *logical.Subquery:
		return e.Kind == logical.Exists
	case *logical.Call:
		if e.Fn == fn.Coalesce {
			return slices.ContainsFunc(e.Args, isNeverNull)
		}
		// Outside ANSI mode a decimal that overflows is NULL, and in SQLite so is NaN.
		mayReturnNull := d.DynamicTyping && e.DataType.Kind.IsNumber() ||
			e.DataType.Kind == value.Decimal && d.DecimalOverflow == dialect.ReturnsNull
		return e.Fn.Traits().NullOnlyOnNullInput && !mayReturnNull && areNeverNull(e.Args...)
	default:
		return false
	}
}

// NullRejectedColumns returns columns that are all non-NULL whenever cond is true.
func NullRejectedColumns(cond logical.Expr) logical.ColumnSet {
	switch e := cond.(type) {
	case *logical.Logic:
		cols := NullRejectedColumns(e.Args[0])
		for _, arg := range e.Args[1:] {
			if e.Or {
				cols = cols.Intersect(NullRejectedColumns(arg))
			} else {
				cols = cols.With(NullRejectedColumns(arg)...)
			}
		}
		return cols
	case *logical.Not:
		if test, ok := e.Arg.(*logical.IsNull); ok {
			return NullPropagatingColumns(test.Arg)
		}
	case *logical.Subquery:
		if e.Kind == logical.Any {
			return collectNullPropagatingColumns(e.Operands...)
		}
	default: // only NULL propagation applies
	}
	return NullPropagatingColumns(cond)
}

// NullPropagatingColumns returns columns such that e is NULL whenever any of them is NULL.
func NullPropagatingColumns(e logical.Expr) logical.ColumnSet {
	switch e := e.(type) {
	case *logical.Column:
		return logical.ColumnSet{e}
	case *logical.Not:
		return NullPropagatingColumns(e.Arg)
	case *logical.Cast:
		return NullPropagatingColumns(e.Arg)
	case *logical.InList:
		return NullPropagatingColumns(e.Arg)
	case *logical.Compare:
		if e.Op != logical.NullSafeEq {
			return collectNullPropagatingColumns(e.Left, e.Right)
		}
	case *logical.Call:
		if e.Fn.Traits().Strict {
			return collectNullPropagatingColumns(e.Args...)
		}
	default: // not known to propagate NULL
	}
	return nil
}

func collectNullPropagatingColumns(exprs ...logical.Expr) (cols logical.ColumnSet) {
	for _, e := range exprs {
		cols = cols.With(NullPropagatingColumns(e)...)
	}
	return cols
}

// HasDistinguishableEquals reports whether two values of type t can be equal but distinguishable, such as 5 and 5.0.
func HasDistinguishableEquals(d *dialect.Dialect, t value.Type) bool {
	if t.Custom != nil && (!t.Custom.IsDeterministic || !d.DynamicTyping) {
		// Equal times have the same canonical text.
		return !t.Custom.IsDeterministic && t.Class() != value.TimeOfDay
	}
	if d.DynamicTyping {
		return t.Kind != value.Text && t.Kind != value.Bool && (!t.Affinity || t.Kind == value.Any || t.Kind == value.Binary)
	}
	switch t.Kind {
	case value.Text:
		return d.Collation.IsNondeterministic()
	case value.Decimal:
		return t.Precision == 0
	case value.Any, value.Interval, value.Map:
		return true
	default:
		return slices.ContainsFunc(t.Fields(), func(f value.Field) bool { return HasDistinguishableEquals(d, f.Type) })
	}
}
