package catalyst

import (
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

var (
	comparisons = map[string]logical.CompareOp{
		"EqualTo": logical.Eq, "EqualNullSafe": logical.NullSafeEq, "LessThan": logical.Lt, "LessThanOrEqual": logical.Le,
		"GreaterThan": logical.Gt, "GreaterThanOrEqual": logical.Ge,
	}
	// identityClasses lists the expressions whose value is that of their child.
	identityClasses = strings.Fields(`CheckOverflowInTableInsert KnownFloatingPointNormalized KnownNotContainsNull KnownNotNull
		KnownNullable UnaryPositive`)
	// tryFunctions maps the class of an operator to the function of its TRY mode.
	tryFunctions = map[string]string{"Add": "try_add", "Subtract": "try_subtract", "Multiply": "try_multiply", "Divide": "try_divide"}
	// generatedValueFunctions maps the class of a random value to its function. The seed is irrelevant, since any value is legal.
	generatedValueFunctions = map[string]string{"Rand": "rand", "Randn": "randn", "Uuid": "uuid"}
	// intervalAdditions lists the classes that add an interval to a time.
	intervalAdditions = strings.Fields("DateAddInterval DateAddYMInterval TimeAdd TimestampAddInterval TimestampAddYMInterval")
)

// bindModel returns x as a modelled expression, or nil if there is none or Spark's evaluation is preferable.
func (s *scope) bindModel(x *expression) logical.Expr {
	if zone, isSet := x.Attributes["timeZoneId"]; isSet && zone != s.Settings[timeZoneSetting] {
		return nil
	}
	if e := s.bindSyntax(x); e != nil {
		return e
	}
	if e := s.bindSpecialCall(x); e != nil {
		return e
	}
	hasLambda := slices.ContainsFunc(x.Children, func(index int) bool { return s.Expressions[index].Class == "LambdaFunction" })
	for _, f := range x.Functions {
		if hasLambda && s.Dialect.LambdaFunctions[f.Name] != "" && x.Attributes["followThreeValuedLogic"] != "false" {
			return s.bindHigherOrder(f.Name, x)
		}
		if !hasLambda && fn.IsScalar(s.Dialect, f.Name) {
			return s.bindFunction(f.Name, s.importExprs(x.Children[:f.Arity])...)
		}
	}
	return nil
}

// bindFunction returns the modelled call of name. It aborts if the catalogue has none or prefers an attached engine.
func (s *scope) bindFunction(name string, args ...logical.Expr) logical.Expr {
	prefersEngine := s.Delegate != nil && fn.PrefersEngine(s.Dialect, name, args)
	call := mustBind(fn.Bind(s.Dialect, name, args...))
	if prefersEngine || s.Delegate != nil && fn.IsListedAsDelegated(s.Dialect, call) {
		throwUnmodelled("%s on these arguments", name)
	}
	return call
}

// bindSyntax is bindModel for the expressions that are not function calls in SQL.
func (s *scope) bindSyntax(x *expression) logical.Expr {
	if op, isComparison := comparisons[x.Class]; isComparison {
		return mustBind(fn.BindCompare(s.Dialect, op, s.importChild(x, 0), s.importChild(x, 1)))
	}
	switch x.Class {
	case "And":
		return logical.And(s.importChild(x, 0), s.importChild(x, 1))
	case "Or":
		return logical.Or(s.importChild(x, 0), s.importChild(x, 1))
	case "Not":
		return &logical.Not{Arg: s.importChild(x, 0)}
	case "IsNull":
		return &logical.IsNull{Arg: s.importChild(x, 0)}
	case "IsNotNull":
		return logical.NotNull(s.importChild(x, 0))
	case "In":
		if len(x.Children) == 1 { // its value for NULL depends on the release and on a setting
			return nil
		}
		return mustBind(fn.BindIn(s.Dialect, s.importChild(x, 0), s.importExprs(x.Children[1:])))
	case "If", "CaseWhen":
		return s.bindCase(s.importExprs(x.Children))
	case "Cast":
		return s.bindCast(x)
	case "GetStructField", "GetArrayStructFields":
		return s.bindField(x)
	case "CreateNamedStruct":
		return s.bindStruct(x)
	default:
		return nil
	}
}

// bindSpecialCall is bindModel for the calls that no function in expression.Functions denotes.
func (s *scope) bindSpecialCall(x *expression) logical.Expr {
	switch {
	case slices.Contains(identityClasses, x.Class):
		return s.importChild(x, 0)
	case generatedValueFunctions[x.Class] != "":
		return s.bindFunction(generatedValueFunctions[x.Class])
	case tryFunctions[x.Class] != "" && x.Attributes["evalMode"] == "TRY":
		return s.bindFunction(tryFunctions[x.Class], s.importExprs(x.Children)...)
	case slices.Contains(intervalAdditions, x.Class):
		if span, isConstant := s.findSpan(s.getChild(x, 1)); isConstant {
			return s.bindFunction("+", s.importChild(x, 0), newIntervalLiteral(span))
		}
	case x.Class == "ExtractANSIIntervalDays":
		if span, isConstant := s.findSpan(s.getChild(x, 0)); isConstant && span.Micros == 0 {
			return logical.IntLiteral(span.Days)
		}
	case x.Class == "GetMapValue", x.Class == "GetArrayItem" && x.Attributes["failOnError"] == strconv.FormatBool(s.isANSI()):
		return s.bindFunction("[]", s.importExprs(x.Children)...)
	case x.Class == "Like" && x.Attributes["escapeChar"] != `\`:
		return s.bindFunction("like", s.importChild(x, 0), s.importChild(x, 1), logical.TextLiteral(x.Attributes["escapeChar"]))
	case x.Class == "TypedNullLiteral":
		return logical.NullLiteral(s.types[x.Type])
	case x.Class == "NaNvl":
		return s.bindCase([]logical.Expr{s.bindFunction("isnan", s.importChild(x, 0)), s.importChild(x, 1), s.importChild(x, 0)})
	case x.Class == "AtLeastNNonNulls":
		return s.bindAtLeastNNonNulls(x)
	case x.Class == "PreciseTimestampConversion":
		if t := s.types[x.Type]; t.Kind != value.Int {
			return s.bindEpochConversion(s.importChild(x, 0), t)
		}
		return mustBind(fn.ToEpochMicros(s.Dialect, s.importChild(x, 0)))
	}
	return nil
}

// bindEpochConversion returns e, which is a time or a count of microseconds, as the time type t.
func (s *scope) bindEpochConversion(e logical.Expr, t value.Type) logical.Expr {
	if e.Type().Kind != value.Int {
		return e
	}
	return mustBind(fn.FromEpochMicros(s.Dialect, e, t))
}

func (s *scope) isANSI() bool { return s.Dialect.BadCast == dialect.Fails }

// bindCase returns a CASE of operands, which are pairs of a condition and a result, followed by an optional default.
func (s *scope) bindCase(operands []logical.Expr) logical.Expr {
	var when, then []logical.Expr
	var otherwise logical.Expr
	for pair := range slices.Chunk(operands, 2) {
		if len(pair) == 1 {
			otherwise = pair[0]
		} else {
			when, then = append(when, pair[0]), append(then, pair[1])
		}
	}
	if when == nil {
		throwMalformed("a CASE has %d operands, expected at least 2", len(operands))
	}
	return mustBind(fn.BindCase(s.Dialect, when, then, otherwise))
}

func (s *scope) bindCast(x *expression) logical.Expr {
	arg, target, mode := s.importChild(x, 0), s.types[x.Type], logical.Explicit
	literal, isLiteral := arg.(*logical.Literal)
	switch {
	case isSameType(arg.Type(), target):
		return arg
	case isLiteral && literal.Value.IsNull():
		return logical.NullLiteral(target)
	case isLiteral && arg.Type().Kind == value.Int && target.Kind == value.Int && arg.Type().Bits < target.Bits:
		return &logical.Literal{Value: literal.Value, DataType: target}
	case isOpaque(arg.Type()) || isOpaque(target):
		return nil
	case x.Attributes["evalMode"] == "TRY":
		mode = logical.Try
	case (x.Attributes["evalMode"] == "ANSI") != s.isANSI():
		return nil
	}
	return mustBind(fn.BindCast(s.Dialect, arg, target, mode))
}

func (s *scope) bindField(x *expression) logical.Expr {
	arg := s.importChild(x, 0)
	t := arg.Type()
	if t.Kind == value.Array {
		t = t.ItemType(0)
	}
	ordinal, err := strconv.Atoi(x.Attributes["ordinal"])
	if t.Kind != value.Struct || err != nil || ordinal < 0 || ordinal >= len(t.Fields()) {
		return nil
	}
	return fn.BindFieldAt(arg, ordinal)
}

// bindStruct returns the struct of x, whose children are pairs of a name and a value.
func (s *scope) bindStruct(x *expression) logical.Expr {
	var names []string
	var values []logical.Expr
	for i, f := range s.types[x.Type].Fields() {
		names, values = append(names, f.Name), append(values, s.importChild(x, 2*i+1))
	}
	return fn.BindStruct(names, values)
}

// bindAtLeastNNonNulls returns the predicate of dropna, for which NaN counts as NULL.
func (s *scope) bindAtLeastNNonNulls(x *expression) logical.Expr {
	minCount, err := strconv.ParseInt(x.Attributes["n"], 10, 32)
	if err != nil || len(x.Children) == 0 {
		return nil
	}
	tests := s.importExprs(x.Children)
	for i, arg := range tests {
		tests[i] = logical.NotNull(arg)
		if arg.Type().Kind == value.Float {
			tests[i] = logical.And(tests[i], &logical.Not{Arg: s.bindFunction("isnan", arg)})
		}
	}
	switch minCount {
	case int64(len(tests)):
		return logical.And(tests...)
	case 1:
		return logical.Or(tests...)
	}
	var count logical.Expr = logical.IntLiteral(0)
	for _, test := range tests {
		count = s.bindFunction("+", count, s.bindCase([]logical.Expr{test, logical.IntLiteral(1), logical.IntLiteral(0)}))
	}
	return &logical.Compare{Op: logical.Ge, Left: count, Right: logical.IntLiteral(minCount)}
}

// findSpan returns the length of x if it is an interval literal that is not NULL, a cast of a text literal to a calendar interval,
// or the negation of either.
func (s *scope) findSpan(x *expression) (span value.Span, isFound bool) {
	typeName, literal := s.Types[x.Type].Name, x
	switch x.Class {
	case "UnaryMinus":
		span, isFound = s.findSpan(s.getChild(x, 0))
		return value.Span{}.AddMultiple(span, -1), isFound
	case "Cast":
		literal = s.getChild(x, 0)
		if literal.Type == x.Type {
			return s.findSpan(literal)
		}
	}
	var text string
	if literal.Class != "Literal" || !strings.HasPrefix(typeName, "interval") || json.Unmarshal(literal.Value, &text) != nil {
		return span, false
	}
	if literal == x {
		var err error
		span, err = parseSpan(text, typeName)
		isFound = err == nil
	} else if typeName == calendarInterval && s.types[literal.Type].Kind == value.Text {
		span, isFound = value.ParseSpan(text)
	}
	// The model carries 24 hours to a calendar day, which a calendar interval does not.
	carriesHours := typeName == calendarInterval && max(span.Micros, -span.Micros) >= value.MicrosPerDay && !s.Dialect.HasFixedOffset()
	return span, isFound && !carriesHours
}
