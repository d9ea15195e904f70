package catalyst

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// callFunction is the SQL function that evaluates an exported expression. The exporter's registerFunction defines it.
const callFunction = "planlab_call"

// buildTemplate returns the SQL of the call at index and its arguments. It uses a built-in function if one denotes the call,
// so that the SQL also runs outside the job.
func (s *scope) buildTemplate(index int) (template *logical.CallTemplate, args []logical.Expr) {
	x := &s.Expressions[index]
	name := cmp.Or(x.Name, "literal")
	if s.Delegate == nil {
		throwUnmodelled("%s without delegation", name)
	}
	for _, f := range x.Functions {
		children := x.Children[:f.Arity]
		isInlined := make([]bool, len(children))
		var passed []int
		for i, child := range children {
			isInlined[i] = s.Expressions[child].isConstant()
			if !isInlined[i] || i == 0 && len(x.Arguments) == 1 && x.Arguments[0] == child {
				isInlined[i], passed = false, append(passed, child)
			}
		}
		if slices.Equal(passed, x.Arguments) && tryImport(func() {
			var err error
			template, args, err = sql.BuildCallTemplate(s.Dialect, f.Name, s.importExprs(children), isInlined)
			mustBind(template, err)
		}) == nil {
			return template, args
		}
	}
	args = s.importExprs(x.Arguments)
	template = &logical.CallTemplate{Name: name, Fragments: append(slices.Repeat([]string{", "}, len(args)), ")")}
	template.Fragments[0] = fmt.Sprintf("%s(%d, %d", callFunction, s.ID, index) + template.Fragments[0]
	for _, arg := range args {
		template.ArgTypes = append(template.ArgTypes, arg.Type())
	}
	return template, args
}

func (s *scope) delegateCall(index int, isVolatile bool) logical.Expr {
	template, args := s.buildTemplate(index)
	traits := logical.Traits{Template: template, Volatile: isVolatile || s.volatileFunctions[template.Name]}
	return fn.NewDelegatedCall(traits, s.types[s.Expressions[index].Type], args)
}

// delegateLiteral returns the literal at index, whose type is opaque.
func (s *scope) delegateLiteral(index int) logical.Expr {
	x := &s.Expressions[index]
	span, isInterval := s.findSpan(x)
	if !isInterval || s.Delegate == nil || span == (value.Span{}) || s.Types[x.Type].Name == calendarInterval {
		return s.delegateCall(index, false)
	}
	text := "CAST(" + sql.FormatLiteral(s.Dialect, value.NewInterval(span), value.IntervalType) + " AS " + s.Types[x.Type].Name + ")"
	template := &logical.CallTemplate{Name: "interval literal", Fragments: []string{text}}
	return fn.NewDelegatedCall(logical.Traits{Template: template}, s.types[x.Type], nil)
}

// delegateAggregation returns the aggregate function at index, which is -1 for a function that requires a window.
func (s *scope) delegateAggregation(index int) logical.Aggregation {
	if index < 0 || len(s.Expressions[index].Arguments) == 0 {
		throwUnmodelled("this window function or aggregate without arguments")
	}
	template, args := s.buildTemplate(index)
	traits := logical.Traits{Template: template, OrderInsensitive: sql.IsOrderInsensitiveAggregate(template.Name) && !s.Expressions[index].IsUDF}
	return fn.NewDelegatedAggregation(traits, s.types[s.Expressions[index].Type], args)
}

// applyVolatility returns result, the value of a call of f. If f is in volatileFunctions, the expression is nondeterministic.
func (im *importer) applyVolatility(f logical.Function, result logical.Expr) logical.Expr {
	if !im.volatileFunctions[getFunctionName(f)] {
		return result
	}
	when := []logical.Expr{im.newRandomCondition(1)}
	return &logical.Case{When: when, Then: []logical.Expr{result}, Else: logical.NullLiteral(result.Type()), DataType: result.Type()}
}

func getFunctionName(f logical.Function) string {
	if template := f.Traits().Template; template != nil {
		return template.Name
	}
	return f.Traits().Name
}
