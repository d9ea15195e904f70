package sql

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
)

// NewDelegation returns the state that a Session and its queries need to delegate calls to engine.
func NewDelegation(ctx context.Context, engine logical.Delegate) *logical.Delegation {
	return logical.NewDelegation(ctx, engine, callConverter{})
}

type callConverter struct{}

func (callConverter) ConvertExpr(d *dialect.Dialect, e logical.Expr) (*logical.Call, bool) {
	return ConvertToDelegated(d, e)
}

func (callConverter) ConvertAggregation(d *dialect.Dialect, a logical.Aggregation) (logical.Aggregation, bool) {
	return ConvertAggregationToDelegated(d, a)
}

// placeholderMark encloses the index of an operand in printed SQL, which never contains it otherwise.
const placeholderMark = "\x00"

// templatePrinter prints one call with placeholders for its operands.
type templatePrinter struct {
	printer
	operands []logical.Expr
}

func newTemplatePrinter(d *dialect.Dialect) *templatePrinter {
	return &templatePrinter{printer: printer{Dialect: d, columnTexts: map[*logical.Column]columnText{}}}
}

// addPlaceholder returns a column that is printed as a placeholder for operand.
func (p *templatePrinter) addPlaceholder(operand logical.Expr) logical.Expr {
	column := &logical.Column{DataType: operand.Type()}
	p.columnTexts[column] = columnText{text: placeholderMark + strconv.Itoa(len(p.operands)) + placeholderMark}
	p.operands = append(p.operands, operand)
	return column
}

// buildTemplate splits text at its placeholders, and returns the operands in the order in which they occur.
func (p *templatePrinter) buildTemplate(name, text string) (*logical.CallTemplate, []logical.Expr) {
	template := &logical.CallTemplate{Name: name}
	var args []logical.Expr
	for i, part := range strings.Split(text, placeholderMark) {
		if i%2 == 0 {
			template.Fragments = append(template.Fragments, part)
			continue
		}
		index, _ := strconv.Atoi(part) // addPlaceholder wrote it
		args, template.ArgTypes = append(args, p.operands[index]), append(template.ArgTypes, p.operands[index].Type())
	}
	return template, args
}

// clausesAfterOrder matches the end of an aggregate call, from the position of its ORDER BY.
var clausesAfterOrder = regexp.MustCompile(`(?s)( SEPARATOR '(?:[^'\\]|\\.|'')*')?( LIMIT \d+ OFFSET \d+)?\)$`)

// InsertAggregateOrder returns text, which is the aggregate call template with its arguments, with ORDER BY keys inside the call.
func InsertAggregateOrder(template *logical.CallTemplate, text, keys string) string {
	tail := clausesAfterOrder.FindString(template.Fragments[len(template.ArgTypes)])
	return strings.TrimSuffix(text, tail) + " ORDER BY " + keys + tail
}

func isLiteral(e logical.Expr) bool {
	_, ok := logical.StripImplicitCasts(e).(*logical.Literal)
	return ok
}

// ConvertToDelegated returns the modelled call, cast or comparison e as a delegated call of the same type. Its arguments
// are e's operands, without literals and without implicit casts, which the engine applies itself. An implicit cast e
// becomes an explicit one. ok is false if e is volatile, reads the clock, is delegated already or has no SQL in d.
func ConvertToDelegated(d *dialect.Dialect, e logical.Expr) (call *logical.Call, ok bool) {
	var name string
	var traits logical.Traits
	switch node := e.(type) {
	case *logical.Call:
		original := node.Fn.Traits()
		if original.Volatile || original.ReadsClock || original.Template != nil {
			return nil, false
		}
		name, traits.Approximate = getDisplayName(d, node.Fn), original.Approximate
	case *logical.Cast:
		if node.Mode.SetsCollation() || node.IsImplicit() && (d.DynamicTyping || node.Mode == logical.Store) { // no CAST has the same rules
			return nil, false
		}
		name = "cast to " + node.To.String()
		if node.IsImplicit() {
			e = &logical.Cast{Arg: node.Arg, To: node.To}
		}
	case *logical.Compare:
		name = node.Op.String()
	default:
		return nil, false
	}
	p := newTemplatePrinter(d)
	text := p.formatOperand(logical.MapExpr(e, nil, func(operand logical.Expr) logical.Expr {
		if isLiteral(operand) {
			return operand
		}
		if cast, ok := operand.(*logical.Cast); ok && cast.Mode.SetsCollation() {
			return p.addPlaceholder(operand)
		}
		return p.addPlaceholder(logical.StripImplicitCasts(operand))
	}))
	if p.err != nil {
		return nil, false
	}
	template, args := p.buildTemplate(name, text)
	traits.Template = template
	return fn.NewDelegatedCall(traits, e.Type(), args), true
}

// getDisplayName returns the name of the modelled function f as a user of d knows it.
func getDisplayName(d *dialect.Dialect, f logical.Function) string {
	name := f.Traits().Name
	if named, ok := f.(interface{ NameInDialect(*dialect.Dialect) string }); ok && named.NameInDialect(d) != "" {
		name = named.NameInDialect(d)
	}
	if len(name) > 1 {
		return strings.TrimPrefix(name, "#")
	}
	return name
}

// ConvertAggregationToDelegated returns the modelled aggregation a as a delegated one with the same column and clauses.
// Its arguments are a subset of a.Args. ok is false if a is positional, selects one of its rows, ignores NULLs on
// request, is delegated already or has no SQL in d.
func ConvertAggregationToDelegated(d *dialect.Dialect, a logical.Aggregation) (delegated logical.Aggregation, ok bool) {
	original := a.Fn.Traits()
	selectsRow := fn.NewReducer(&fn.Env{Dialect: d}, &a).SelectsRow() && !original.OrderInsensitive
	if original.Template != nil || original.Positional || selectsRow || a.IgnoreNulls || len(a.Args) == 0 ||
		a.Fn == fn.AtMin || a.Fn == fn.AtMax || original.Name == "nth_value" {
		return a, false
	}
	p, bare := newTemplatePrinter(d), logical.Aggregation{Col: a.Col, Fn: a.Fn}
	for i, arg := range a.Args {
		if i == 0 || !isLiteral(arg) {
			arg = p.addPlaceholder(arg)
		}
		bare.Args = append(bare.Args, arg)
	}
	template, args := p.buildTemplate(getDisplayName(d, a.Fn), p.formatAggregation(&bare, false))
	if p.err != nil {
		return a, false
	}
	traits := logical.Traits{
		Template: template, OrderInsensitive: original.OrderInsensitive, DuplicateInsensitive: original.DuplicateInsensitive,
	}
	a.Fn, a.Args = fn.NewDelegatedAggregation(traits, a.Col.DataType, args).Fn, args
	return a, true
}

// formatDelegatedAggregation returns the SQL of a without its OVER clause.
func (p *printer) formatDelegatedAggregation(a *logical.Aggregation) string {
	template, args := a.Fn.Traits().Template, make([]string, len(a.Args))
	for i, arg := range a.Args {
		args[i] = p.formatOperand(arg)
	}
	if a.Filter != nil && !p.Supports(dialect.AggregateFilter) {
		p.recordUnsupported("FILTER on " + template.Name)
	}
	text := logical.Interleave(template.Fragments, args)
	if a.Distinct {
		text = strings.Replace(text, "(", "(DISTINCT ", 1)
	}
	if len(a.Order) > 0 {
		text = InsertAggregateOrder(template, text, p.formatSortKeys(a.Order))
	}
	if a.Filter != nil {
		text += " FILTER (WHERE " + p.formatExpr(a.Filter) + ")"
	}
	return text
}
