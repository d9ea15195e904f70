package sql

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// callSyntax is one function call, operator or cast as it is written.
type callSyntax struct {
	name string
	// fragments is the SQL before, between and after args.
	fragments []string
	args      []logical.Expr
	// keepsFirstArg leaves the first argument out of the template even if it is a literal.
	keepsFirstArg bool
	// tableColumns is the TableColumns of the template.
	tableColumns []string
}

// describedCall is a call that the engine has accepted.
type describedCall struct {
	logical.CallDescription
	template *logical.CallTemplate
	args     []logical.Expr
}

func (a *analyzer) canDelegate() bool { return a.session.Delegation != nil }

// describeCall asks the engine about call, with its literals inlined. If the engine rejects that, it asks again with each
// constant argument evaluated and inlined, because some functions accept only constants.
func (a *analyzer) describeCall(call callSyntax) (describedCall, error) {
	described, err := a.describeWithLiterals(call)
	if err == nil {
		return described, nil
	}
	folded := call
	folded.args = slices.Clone(call.args)
	for i, arg := range call.args {
		if isLiteral(arg) || !isConstantExpr(arg) {
			continue
		}
		if v, err := fn.Evaluate(a.newEnv(), arg); err == nil {
			folded.args[i] = &logical.Literal{Value: v, DataType: arg.Type()}
		}
	}
	if slices.Equal(folded.args, call.args) {
		return described, err
	}
	return a.describeWithLiterals(folded)
}

func (a *analyzer) describeWithLiterals(call callSyntax) (described describedCall, err error) {
	p, texts := newTemplatePrinter(a.Dialect), make([]string, len(call.args))
	inspectsArguments := !a.DynamicTyping && slices.Contains(introspectionFunctions, call.name)
	for i, arg := range call.args {
		if a.RowFieldsAreUnnamed && HasDefaultFieldNames(arg.Type()) {
			return described, &logical.UnmodelledError{Feature: "passing a row without field names"}
		}
		hasCoercibility := a.BinaryPrefix && arg.Type().Kind == value.Binary // the expression decides whether text is compared as bytes
		isInlined := isLiteral(arg) || (inspectsArguments || hasCoercibility) && isConstantExpr(arg)
		if !isInlined || i == 0 && call.keepsFirstArg {
			arg = p.addPlaceholder(arg)
		}
		texts[i] = p.formatOperand(arg)
	}
	described.template, described.args = p.buildTemplate(call.name, logical.Interleave(call.fragments, texts))
	described.template.TableColumns = call.tableColumns
	described.CallDescription, err = a.session.Delegation.DescribeCall(a.Dialect, described.template)
	described.IsVolatile = described.IsVolatile || inspectsArguments && len(described.args) > 0
	return described, cmp.Or(p.err, err)
}

// introspectionFunctions lists the functions that describe an argument's expression or storage, and not its value. The
// engine's answer for a copy of the value may differ, so such a call counts as nondeterministic.
var introspectionFunctions = strings.Fields(`alias charset coercibility collation pg_collation_for pg_column_compression
	pg_column_size pg_typeof typeof vector_type`)

func isConstantExpr(e logical.Expr) bool {
	return len(logical.CollectColumnRefs(e)) == 0 && !logical.HasSubquery(e) && !logical.IsVolatile(e)
}

// HasDefaultFieldNames reports whether t is or contains the type of a row constructor without field names.
func HasDefaultFieldNames(t value.Type) bool {
	return slices.ContainsFunc(t.Fields(), func(f value.Field) bool { return f.Name == "col1" || HasDefaultFieldNames(f.Type) })
}

// bindRow returns the struct for a row constructor without field names.
func (a *analyzer) bindRow(values []logical.Expr) logical.Expr {
	if a.RowFieldPrefix == "" {
		return fn.BindStruct(nil, values)
	}
	names := make([]string, len(values))
	for i := range names {
		names[i] = a.RowFieldPrefix + strconv.Itoa(i+1)
	}
	return fn.BindStruct(names, values)
}

// mustDescribeCall is describeCall that aborts at pos if the engine rejects call. cause is the model's error, or nil.
func (a *analyzer) mustDescribeCall(pos ast.Pos, call callSyntax, cause error) describedCall {
	if !a.canDelegate() || abort.IsInternal(cause) {
		a.checkError(pos, cause)
		a.failf(pos, "%s is not supported in the %s dialect", call.name, a.Name)
	}
	described, err := a.describeCall(call)
	switch {
	case err != nil && cause != nil:
		if positioned, ok := errors.AsType[*Error](cause); ok {
			cause = positioned.Cause
		}
		a.checkError(pos, fmt.Errorf("%w, and the engine cannot evaluate it: %w", cause, hideDataError(err)))
	case err != nil:
		a.checkError(pos, fmt.Errorf("the engine cannot evaluate %s: %w", call.name, hideDataError(err)))
	}
	return described
}

// hideDataError returns err without a DataError or an InvalidError in its chain. The engine's rejection of one call
// does not prove that it rejects the statement.
func hideDataError(err error) error {
	_, isDataError := errors.AsType[*logical.DataError](err)
	_, isInvalid := errors.AsType[*logical.InvalidError](err)
	if isDataError || isInvalid {
		return errors.New(err.Error())
	}
	return err
}

// buildCall returns the call as an expression. The value of a call that returns a set is an array.
func (c describedCall) buildCall() *logical.Call {
	resultType := c.ResultType
	if c.ReturnsSet {
		resultType = value.ArrayType(resultType)
	}
	return fn.NewDelegatedCall(logical.Traits{Template: c.template, Volatile: c.IsVolatile, ReturnsSet: c.ReturnsSet}, resultType, c.args)
}

// delegateScalar returns call as a delegated scalar call. Without an engine it aborts at pos with cause, the model's error.
func (a *analyzer) delegateScalar(pos ast.Pos, call callSyntax, cause error) logical.Expr {
	described := a.mustDescribeCall(pos, call, cause)
	if described.IsAggregate || described.ReturnsSet {
		a.checkError(pos, cause)
		a.failf(pos, "%s is not a scalar function", call.name)
	}
	return fn.ApplyResultCollation(a.Dialect, described.buildCall(), call.args)
}

// bindOrDelegate binds the scalar function or operator name to args. It delegates the call if the catalogue cannot bind
// it or prefers the engine. fragments is the SQL around args, or nil for the usual syntax of name.
func (a *analyzer) bindOrDelegate(pos ast.Pos, name string, fragments []string, args []logical.Expr) logical.Expr {
	if name == "row" && a.RowFieldPrefix != "" {
		return a.bindRow(args)
	}
	bound, err := fn.Bind(a.Dialect, name, args...)
	if !a.canDelegate() || err == nil && !fn.PrefersEngine(a.Dialect, name, args) && !fn.IsListedAsDelegated(a.Dialect, bound) {
		return a.withPos(pos).unwrap(bound, err)
	}
	call, hasSyntax := callSyntax{name: name, fragments: fragments, args: args}, true
	if fragments == nil {
		call, hasSyntax = getCallSyntax(a.Dialect, name, args)
	}
	if err != nil {
		if !hasSyntax {
			a.checkError(pos, err)
		}
		return a.delegateScalar(pos, call, err)
	}
	if hasSyntax {
		if described, err := a.describeCall(call); err == nil && !described.IsAggregate && !described.ReturnsSet {
			if slices.Contains(introspectionFunctions, name) && described.IsVolatile {
				return bound
			}
			return fn.ApplyResultCollation(a.Dialect, described.buildCall(), args)
		}
	}
	return bound
}

// delegateCast returns a cast of operand to target that the engine evaluates. cause is the model's error.
func (a *analyzer) delegateCast(pos ast.Pos, operand logical.Expr, target *ast.Type, isTry bool, cause error) logical.Expr {
	typeText := a.formatTypeName(target)
	fragments := []string{formatOptional(isTry, "TRY_") + "CAST(", " AS " + typeText + ")"}
	call := callSyntax{name: "cast to " + typeText, fragments: fragments, args: []logical.Expr{operand}}
	if array, ok := operand.(*logical.Call); ok && array.Fn.Traits().Name == "array" && len(array.Args) == 0 { // only the cast gives it a type
		call.fragments, call.args = []string{fragments[0] + a.FormatNested(a.Dialect, array.DataType, nil) + fragments[1]}, nil
	}
	return a.delegateScalar(pos, call, cause)
}

// formatTypeName returns t as SQL.
func (a *analyzer) formatTypeName(t *ast.Type) string {
	if t.SQL != "" {
		return t.SQL
	}
	if len(t.Fields) == 0 {
		if len(t.Parameters) == 0 {
			return t.Name
		}
		name, zone, hasZone := strings.Cut(t.Name, " with")
		return name + "(" + joinFormatted(t.Parameters, ", ", strconv.Itoa) + ")" + formatOptional(hasZone, " with"+zone)
	}
	fields := joinFormatted(t.Fields, ", ", func(field ast.TypeField) string {
		return formatOptional(field.Name != "", a.QuoteName(field.Name)+" ") + a.formatTypeName(field.Type)
	})
	switch hasAngleBrackets := strings.HasSuffix(a.CastName(value.ArrayType(value.IntType)), ">"); {
	case hasAngleBrackets:
		return t.Name + "<" + fields + ">"
	case t.Name == "array":
		return fields + "[]"
	default:
		return t.Name + "(" + fields + ")"
	}
}

// isUnknownCall reports whether e calls a function that only the attached engine can resolve.
func (a *analyzer) isUnknownCall(e *ast.Call) bool {
	return a.canDelegate() && !fn.IsAggregate(a.Dialect, e.Name, len(e.Args)) &&
		(e.SourceName != "" || !fn.IsScalar(a.Dialect, e.Name) || a.session.Delegation.IsUserFunction(e.Name))
}

var nonFiniteNumber = regexp.MustCompile(`(?i)\b(nan|inf|infinity)\b`)

// isUnmodelledConstant reports whether cast, of a literal operand, has a value outside the model, such as an infinite
// date. The engine must then choose its type.
func (a *analyzer) isUnmodelledConstant(cast, operand logical.Expr) bool {
	if !a.canDelegate() || !isLiteral(operand) {
		return false
	}
	_, err := fn.Evaluate(&fn.Env{Dialect: a.Dialect}, cast)
	_, isUnmodelled := errors.AsType[*logical.UnmodelledError](err)
	return isUnmodelled || err != nil && cast.Type().Kind == value.Decimal && nonFiniteNumber.MatchString(logical.ExprString(operand))
}

// analyzeUnknownCall analyzes a call without OVER, which the engine classifies as scalar, aggregate or set-returning.
func (a *analyzer) analyzeUnknownCall(e *ast.Call, s *scope) logical.Expr {
	if e.Distinct || e.Filter != nil || e.OrderBy != nil || e.IgnoreNulls {
		return a.analyzeAggregateCall(e, s)
	}
	call := a.getWrittenSyntax(e, a.analyzeArguments(e, s))
	described := a.mustDescribeCall(e.Pos, call, nil)
	switch {
	case described.IsAggregate:
		return a.addAggregateCall(e, s, a.delegateAggregation(e, call.args, nil, nil))
	case described.ReturnsSet:
		generate := a.newDelegatedGenerate(e, described)
		a.setSelectGenerator(e, s, generate)
		return generate.Element
	default:
		return fn.ApplyResultCollation(a.Dialect, described.buildCall(), call.args)
	}
}

// getWrittenSyntax returns the syntax of e, whose analyzed arguments are args.
func (a *analyzer) getWrittenSyntax(e *ast.Call, args []logical.Expr) callSyntax {
	if e.ArgNames != nil {
		a.failf(e.Pos, "AS in the arguments of %s is not supported", e.Name)
	}
	if call, ok := getCallSyntax(a.Dialect, e.Name, args); ok && e.SourceName == "" {
		return call
	}
	return newFunctionSyntax(e.Name, e.FormatName(), args)
}

func (a *analyzer) newDelegatedGenerate(e *ast.Call, described describedCall) *logical.Generate {
	element := &logical.Column{Name: e.Name[strings.LastIndex(e.Name, ".")+1:], DataType: described.ResultType}
	return &logical.Generate{Array: described.buildCall(), Element: element, Position: a.resolvePos(e.Pos)}
}

// delegateGenerator is analyzeGenerator for a function that the engine evaluates. cause is the model's error.
func (a *analyzer) delegateGenerator(e *ast.Call, args []logical.Expr, cause error) (*logical.Generate, []logical.Item) {
	if !a.canDelegate() {
		a.checkError(e.Pos, cause)
	}
	described := a.mustDescribeCall(e.Pos, a.getWrittenSyntax(e, args), cause)
	generate := a.newDelegatedGenerate(e, described)
	switch seriesColumn, isSeries := a.SeriesFunctions[e.Name]; {
	case described.ReturnsSet:
	case isSeries && described.ResultType.Kind == value.Array: // the scalar function returns the rows of the table function
		generate.Element = &logical.Column{Name: seriesColumn, DataType: described.ResultType.ItemType(0)}
	case a.TableAliasNamesColumn && !described.IsAggregate && !a.isGenerator(e.Name): // a scalar function yields one row
		generate.Array = a.bindCall(e.Pos, "array", generate.Array)
	default:
		a.checkError(e.Pos, cause)
	}
	if described.ResultType.Kind != value.Struct {
		return generate, logical.PassThroughItems([]*logical.Column{generate.Element})
	}
	var items []logical.Item
	for i, field := range described.ResultType.Fields() {
		items = append(items, logical.NewItem(field.Name, fn.BindFieldAt(generate.Element, i)))
	}
	return generate, items
}
