package logical

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/planlab/planlab/logical/value"
)

// Formatter formats operators and expressions as text. Columns with the same label get the suffixes "#2", "#3" in
// order of first occurrence. The zero Formatter is ready to use.
type Formatter struct {
	// Plain disables the numeric suffixes.
	Plain       bool
	columns     map[*Column]string
	labelCounts map[string]int
	subqueries  map[*Subquery]int
}

// DescribeOperator returns one operator as a line of text.
func DescribeOperator(p Plan) string { return (&Formatter{Plain: true}).FormatOperator(p) }

// ExprString returns an expression as text.
func ExprString(e Expr) string { return (&Formatter{Plain: true}).FormatExpr(e) }

// FormatColumn returns a column's label.
func (f *Formatter) FormatColumn(c *Column) string {
	label, known := f.columns[c]
	if known {
		return label
	}
	label = c.Name
	if c.Table != "" {
		label = c.Table + "." + c.Name
	}
	if f.Plain {
		return label
	}
	if f.columns == nil {
		f.columns, f.labelCounts = map[*Column]string{}, map[string]int{}
	}
	f.labelCounts[label]++
	if f.labelCounts[label] > 1 {
		label += "#" + strconv.Itoa(f.labelCounts[label])
	}
	f.columns[c] = label
	return label
}

// assignNumber returns key's number, from 1 in order of first occurrence.
func assignNumber[K comparable](numbers *map[K]int, key K) int {
	if *numbers == nil {
		*numbers = map[K]int{}
	}
	if (*numbers)[key] == 0 {
		(*numbers)[key] = len(*numbers) + 1
	}
	return (*numbers)[key]
}

// FormatSubquery returns the label by which expressions refer to a subquery.
func (f *Formatter) FormatSubquery(s *Subquery) string {
	return "subquery " + strconv.Itoa(assignNumber(&f.subqueries, s))
}

func formatList[T any](items []T, separator string, formatItem func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = formatItem(item)
	}
	return strings.Join(parts, separator)
}

// FormatExprs returns exprs as a comma-separated list.
func (f *Formatter) FormatExprs(exprs []Expr) string { return formatList(exprs, ", ", f.FormatExpr) }

// FormatColumns returns column labels in brackets.
func (f *Formatter) FormatColumns(cols []*Column) string {
	return "[" + formatList(cols, ", ", f.FormatColumn) + "]"
}

// formatOperand is FormatExpr, with parentheses if e is an operator expression.
func (f *Formatter) formatOperand(e Expr) string {
	switch e := e.(type) {
	case *Column, *Literal, *Case, *Cast:
		return f.FormatExpr(e)
	case *Call:
		if !e.Fn.Traits().Infix {
			return f.FormatExpr(e)
		}
	default:
	}
	return "(" + f.FormatExpr(e) + ")"
}

// FormatExpr returns an expression as text.
func (f *Formatter) FormatExpr(e Expr) string {
	switch e := e.(type) {
	case *Column:
		return f.FormatColumn(e)
	case *Literal:
		if k := e.Value.Kind(); k == value.Date || k.IsTime() || k == value.Interval {
			return strings.ToUpper(k.String()) + " '" + e.Value.String() + "'"
		}
		return e.Value.Quoted()
	case *Logic:
		operator := " AND "
		if e.Or {
			operator = " OR "
		}
		return formatList(e.Args, operator, func(arg Expr) string {
			if _, nested := arg.(*Logic); nested {
				return f.formatOperand(arg)
			}
			return f.FormatExpr(arg)
		})
	case *Not:
		if predicate, ok := e.Arg.(*IsNull); ok {
			return f.formatOperand(predicate.Arg) + " IS NOT NULL"
		}
		return "NOT " + f.formatOperand(e.Arg)
	case *IsNull:
		return f.formatOperand(e.Arg) + " IS NULL"
	case *Compare:
		return f.formatOperand(e.Left) + " " + e.Op.String() + " " + f.formatOperand(e.Right)
	case *InList:
		return f.formatOperand(e.Arg) + " IN (" + f.FormatExprs(e.List) + ")"
	case *Case:
		text := "CASE"
		for i := range e.When {
			text += " WHEN " + f.FormatExpr(e.When[i]) + " THEN " + f.FormatExpr(e.Then[i])
		}
		return text + " ELSE " + f.FormatExpr(e.Else) + " END"
	case *Cast:
		return castModeNames[e.Mode] + "(" + f.FormatExpr(e.Arg) + " AS " + e.To.String() + ")"
	case *Call:
		return f.formatCall(e)
	case *Subquery:
		return f.formatSubqueryExpr(e)
	default:
		return fmt.Sprintf("%T", e)
	}
}

// FormatFunctionName returns name as messages show it: without the # of an internal function, but with that of an operator.
func FormatFunctionName(name string) string {
	if word, isInternal := strings.CutPrefix(name, "#"); isInternal && word != "" && unicode.IsLetter(rune(word[0])) {
		return word
	}
	return name
}

func (f *Formatter) formatCall(e *Call) string {
	switch traits := e.Fn.Traits(); {
	case traits.Template != nil:
		return f.formatTemplate(traits.Template, e.Args)
	case !traits.Infix:
		return FormatFunctionName(traits.Name) + "(" + f.FormatExprs(e.Args) + ")"
	case len(e.Args) == 1:
		return traits.Name + f.formatOperand(e.Args[0])
	default:
		return formatList(e.Args, " "+traits.Name+" ", f.formatOperand)
	}
}

func (f *Formatter) formatTemplate(template *CallTemplate, args []Expr) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = f.formatOperand(arg)
	}
	return Interleave(template.Fragments, texts)
}

func (f *Formatter) formatSubqueryExpr(e *Subquery) string {
	switch {
	case e.Kind == Scalar:
		return f.FormatSubquery(e)
	case e.Kind == Exists:
		return "EXISTS " + f.FormatSubquery(e)
	case len(e.Operands) > 1:
		return "(" + f.FormatExprs(e.Operands) + ") IN " + f.FormatSubquery(e)
	case e.Op == Eq:
		return f.formatOperand(e.Operands[0]) + " IN " + f.FormatSubquery(e)
	default:
		return f.formatOperand(e.Operands[0]) + " " + e.Op.String() + " ANY " + f.FormatSubquery(e)
	}
}

// FormatItems returns column definitions in brackets.
func (f *Formatter) FormatItems(items []Item) string {
	return "[" + formatList(items, ", ", func(item Item) string {
		if item.Expr == Expr(item.Col) {
			return f.FormatColumn(item.Col)
		}
		return f.formatDefinition(f.FormatExpr(item.Expr), item.Col)
	}) + "]"
}

func (f *Formatter) formatDefinition(text string, column *Column) string {
	if label := f.FormatColumn(column); label != text {
		return text + " AS " + label
	}
	return text
}

// FormatOrder returns keys as a comma-separated list.
func (f *Formatter) FormatOrder(keys []SortKey) string {
	return formatList(keys, ", ", func(k SortKey) string {
		return f.FormatExpr(k.Expr) + formatOptional(k.Desc, " DESC") + formatOptional(k.NullsFirst && k.Desc, " NULLS FIRST") +
			formatOptional(!k.NullsFirst && !k.Desc, " NULLS LAST")
	})
}

// FormatAggregations returns aggregate or window calls in brackets.
func (f *Formatter) FormatAggregations(aggs []Aggregation) string {
	return "[" + formatList(aggs, ", ", func(a Aggregation) string { return f.formatDefinition(f.FormatAggregation(&a), a.Col) }) + "]"
}

// FormatAggregation returns one aggregate or window call.
func (f *Formatter) FormatAggregation(a *Aggregation) string {
	text := a.Fn.Traits().Name + "(" + formatOptional(a.Distinct, "DISTINCT ") + f.FormatExprs(a.Args) +
		formatOptional(len(a.Args) == 0 && !a.Fn.Traits().Positional, "*") +
		formatOptional(len(a.Order) > 0, " ORDER BY "+f.FormatOrder(a.Order)) + ")" + formatOptional(a.IgnoreNulls, " IGNORE NULLS")
	if template := a.Fn.Traits().Template; template != nil {
		text = f.formatTemplate(template, a.Args) + formatOptional(a.Distinct, " DISTINCT") +
			formatOptional(len(a.Order) > 0, " ORDER BY "+f.FormatOrder(a.Order))
	}
	if a.Filter != nil {
		text += " FILTER (" + f.FormatExpr(a.Filter) + ")"
	}
	if a.Frame != (Frame{}) && !a.Fn.Traits().Positional {
		text += " " + a.Frame.String()
	}
	return text
}

func formatOptional(cond bool, text string) string {
	if cond {
		return text
	}
	return ""
}

func (f Frame) String() string {
	return f.Format(func(offset *Literal) string { return ExprString(offset) })
}

// Format returns the frame as SQL, with each offset formatted by formatOffset.
func (f Frame) Format(formatOffset func(*Literal) string) string {
	formatBound := func(b Bound, end string) string {
		switch b.Kind {
		case Unbounded:
			return "UNBOUNDED " + end
		case CurrentRow:
			return "CURRENT ROW"
		default:
			return formatOffset(b.Offset) + formatOptional(b.Kind == Preceding, " PRECEDING") + formatOptional(b.Kind == Following, " FOLLOWING")
		}
	}
	return [...]string{"RANGE", "ROWS", "GROUPS"}[f.Unit] + " BETWEEN " + formatBound(f.Start, "PRECEDING") + " AND " +
		formatBound(f.End, "FOLLOWING") + [...]string{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"}[f.Exclude]
}

// FormatOperator returns one operator as a line of text. Its first word is the operator's kind.
func (f *Formatter) FormatOperator(p Plan) string {
	switch p := p.(type) {
	case *Scan:
		return "Scan " + p.Table.Name + " " + f.FormatColumns(p.Cols)
	case *ViewRef:
		return "View " + p.View.Name + formatOptional(p.View.Cached, " (cached)") + " " + f.FormatColumns(p.Cols)
	case *Values:
		return f.formatValues(p)
	case *Filter:
		return "Filter " + f.FormatExpr(p.Cond)
	case *Project:
		return "Project " + f.FormatItems(p.Items)
	case *Join:
		return "Join " + f.FormatJoin(p.Kind, p.Marker, p.Cond) + formatOptional(p.Lateral, ", lateral") +
			formatOptional(p.Hint.Name != "", ", hint "+p.Hint.Name)
	case *Aggregate:
		text := "Aggregate" + formatOptional(len(p.Keys) > 0, " by "+f.FormatItems(p.Keys))
		if p.Sets != nil {
			text += fmt.Sprintf(" sets %v as %s", p.Sets, f.FormatColumn(p.SetID))
		}
		return text + formatOptional(len(p.Aggs) > 0, " "+f.FormatAggregations(p.Aggs))
	case *Window:
		return "Window " + f.FormatAggregations(p.Calls) + f.formatPartitionClause(p.Partition) + f.formatOrderClause(p.Order)
	case *Distinct:
		return "Distinct " + f.FormatColumns(p.Columns())
	case *SetOp:
		return p.Kind.String() + formatOptional(p.All, " all") + " " + f.FormatColumns(p.Cols)
	case *Sort:
		return "Sort " + f.FormatOrder(p.Order)
	case *Limit:
		if len(p.PartitionBy) > 0 && p.Count == 1 && p.Offset == 0 && !p.WithTies {
			return "Deduplicate on " + f.FormatExprs(p.PartitionBy) + f.formatOrderClause(p.Order)
		}
		return "Limit " + formatOptional(p.Count == NoLimit, "all") + formatOptional(p.Count != NoLimit, strconv.FormatInt(p.Count, 10)) +
			formatOptional(p.WithTies, " with ties") + formatOptional(p.Offset > 0, fmt.Sprint(" offset ", p.Offset)) + f.formatPartitionClause(p.PartitionBy) + f.formatOrderClause(p.Order)
	case *Generate:
		text := "Generate " + formatOptional(p.Outer, "outer ") + f.FormatColumn(p.Element) + " from " + f.FormatExpr(p.Array)
		if p.Ordinal != nil {
			text += " at " + f.FormatColumn(p.Ordinal)
		}
		return text
	case *Recursive:
		return "Recursive " + f.FormatColumn(p.Work) + formatOptional(p.All, " all") + " " + f.FormatColumns(p.Cols)
	case *WorkScan:
		return "WorkScan " + f.FormatExpr(p.Work) + " " + f.FormatColumns(p.Cols)
	default:
		return fmt.Sprintf("%T", p)
	}
}

// FormatJoin returns a join's kind and condition.
func (f *Formatter) FormatJoin(kind JoinKind, marker *Column, cond Expr) string {
	if kind == Inner && IsTrue(cond) {
		return "cross"
	}
	text := kind.String()
	if marker != nil {
		text += " " + f.FormatColumn(marker)
	}
	return text + " on " + f.FormatExpr(cond)
}

func (f *Formatter) formatPartitionClause(keys []Expr) string {
	return formatOptional(len(keys) > 0, " per "+f.FormatExprs(keys))
}
func (f *Formatter) formatOrderClause(keys []SortKey) string {
	return formatOptional(len(keys) > 0, " by "+f.FormatOrder(keys))
}

// MaxFormattedRows is the maximum number of rows that the text of a Values operator lists.
const MaxFormattedRows = 3

func (f *Formatter) formatValues(p *Values) string {
	rows, suffix := p.Rows, ""
	if len(rows) > MaxFormattedRows {
		rows, suffix = rows[:MaxFormattedRows], fmt.Sprintf(" and %d more", len(rows)-MaxFormattedRows)
	}
	switch {
	case len(rows) == 0:
		return "Empty " + f.FormatColumns(p.Cols)
	case len(p.Rows) == 1 && len(p.Cols) == 0:
		return "OneRow"
	}
	formatRow := func(row []Expr) string { return "(" + f.FormatExprs(row) + ")" }
	return "Values " + f.FormatColumns(p.Cols) + " " + formatList(rows, ", ", formatRow) + suffix
}

// DescribeWithPosition is DescribeOperator followed by the source position of p, if that is known.
func DescribeWithPosition(p Plan) string {
	if p.Pos().Line > 0 {
		return fmt.Sprintf("%s (%s)", DescribeOperator(p), p.Pos())
	}
	return DescribeOperator(p)
}

var castModeNames = [...]string{
	Explicit: "CAST", Try: "TRY_CAST", Collate: "COLLATE", Implicit: "cast", Store: "store", ImplicitCollate: "collate",
}
