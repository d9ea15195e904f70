package logical

import (
	"slices"

	"github.com/planlab/planlab/logical/value"
)

// The boolean constants.
var (
	True    = &Literal{value.NewBool(true), value.BoolType}
	False   = &Literal{value.NewBool(false), value.BoolType}
	Unknown = &Literal{DataType: value.BoolType}
)

// NullLiteral returns a NULL of type t.
func NullLiteral(t value.Type) *Literal { return &Literal{DataType: t} }

// IntLiteral returns n as an INT, or as a BIGINT if it needs one.
func IntLiteral(n int64) *Literal {
	if n != int64(int32(n)) {
		return &Literal{value.NewInt(n), value.BigIntType}
	}
	return &Literal{value.NewInt(n), value.IntType}
}

// TextLiteral returns a string literal with the value s.
func TextLiteral(s string) *Literal { return &Literal{value.NewText(s), value.TextType} }

// LiteralValue returns the value of a literal.
func LiteralValue(e Expr) (value.Value, bool) {
	if l, ok := e.(*Literal); ok {
		return l.Value, true
	}
	return value.Value{}, false
}

// IsTrue reports whether e is the constant TRUE.
func IsTrue(e Expr) bool {
	v, ok := LiteralValue(e)
	return ok && v.IsTrue()
}

// And returns the conjunction of any number of conditions.
func And(conds ...Expr) Expr { return combineConditions(false, True, conds) }

// Or returns the disjunction of any number of conditions.
func Or(conds ...Expr) Expr { return combineConditions(true, False, conds) }

func combineConditions(or bool, identity Expr, conds []Expr) Expr {
	var args []Expr
	for _, c := range conds {
		if c != identity {
			args = appendTerms(args, or, c)
		}
	}
	switch len(args) {
	case 0:
		return identity
	case 1:
		return args[0]
	default:
		return &Logic{or, args}
	}
}

func appendTerms(terms []Expr, or bool, e Expr) []Expr {
	l, ok := e.(*Logic)
	if !ok || l.Or != or {
		return append(terms, e)
	}
	for _, arg := range l.Args {
		terms = appendTerms(terms, or, arg)
	}
	return terms
}

// Conjuncts returns the terms of an AND. TRUE has none.
func Conjuncts(e Expr) []Expr { return slices.DeleteFunc(appendTerms(nil, false, e), IsTrue) }

// Disjuncts returns the terms of an OR.
func Disjuncts(e Expr) []Expr { return appendTerms(nil, true, e) }

// NotNull returns e IS NOT NULL.
func NotNull(e Expr) Expr { return &Not{&IsNull{e}} }

// NewScan returns a scan of all of a table's columns.
func NewScan(t *Table, alias string) *Scan {
	cols, block := make([]*Column, len(t.Columns)), make([]Column, len(t.Columns))
	for i, c := range t.Columns {
		block[i] = Column{alias, c.Name, c.Type}
		cols[i] = &block[i]
	}
	return &Scan{Table: t, Cols: cols, Ordinals: AllOrdinals(len(cols))}
}

// NewViewRef returns a reference to all of a view's columns.
func NewViewRef(v *View, alias string) *ViewRef {
	cols := CopyColumns(v.Plan.Columns())
	for _, c := range cols {
		c.Table = alias
	}
	return &ViewRef{View: v, Cols: cols, Ordinals: AllOrdinals(len(cols))}
}

// OneRow returns the input of a SELECT with no FROM.
func OneRow() *Values { return &Values{Rows: [][]Expr{nil}} }

// NewFilter returns input filtered by conds, or input itself if there are none.
func NewFilter(input Plan, position Position, conds ...Expr) Plan {
	if len(conds) == 0 {
		return input
	}
	return &Filter{input, And(conds...), position}
}

// NewItem returns an item with a new column for e.
func NewItem(name string, e Expr) Item { return Item{&Column{Name: name, DataType: e.Type()}, e} }

// PassThroughItems returns items that pass cols through unchanged.
func PassThroughItems(cols []*Column) []Item { return RenameItems(cols, cols) }

// RenameItems returns items that define each of to as the column at its position in from.
func RenameItems(to, from []*Column) []Item {
	items := make([]Item, len(to))
	for i, c := range to {
		items[i] = Item{c, from[i]}
	}
	return items
}

// SelectColumns returns a plan with exactly cols, which input must have.
func SelectColumns(input Plan, cols []*Column) Plan {
	if slices.Equal(input.Columns(), cols) {
		return input
	}
	return &Project{Input: input, Items: PassThroughItems(cols)}
}

// Partition splits list into the items that satisfy predicate and the rest.
func Partition[T any](list []T, predicate func(T) bool) (matching, rest []T) {
	for _, item := range list {
		if predicate(item) {
			matching = append(matching, item)
		} else {
			rest = append(rest, item)
		}
	}
	return matching, rest
}
