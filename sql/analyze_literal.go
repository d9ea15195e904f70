package sql

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// resolveLiteral returns the value and type of e in dialect d.
func resolveLiteral(d *dialect.Dialect, e *ast.Literal) (*logical.Literal, error) {
	switch e.Kind {
	case ast.NullLiteral:
		return logical.NullLiteral(value.NullType), nil
	case ast.TrueLiteral:
		return logical.True, nil
	case ast.FalseLiteral:
		return logical.False, nil
	case ast.NumberLiteral:
		return resolveNumber(d, e.Text)
	case ast.StringLiteral:
		return logical.TextLiteral(e.Text), nil
	case ast.BinaryLiteral:
		return &logical.Literal{Value: value.NewBinary(e.Text), DataType: value.BinaryType}, nil
	case ast.RadixLiteral:
		return nil, fmt.Errorf("the literal %.40s is supported only as an operand of arithmetic, a comparison or a call", e.Text)
	default:
		return nil, fmt.Errorf("literal kind %d is not supported", e.Kind)
	}
}

var numberSuffixTypes = map[string]value.Type{
	"L": value.BigIntType, "S": value.SmallIntType, "Y": value.TinyIntType,
	"F": value.RealType, "D": value.DoubleType, "BD": value.NumericType,
}

func resolveNumber(d *dialect.Dialect, text string) (*logical.Literal, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		if d.WideInts {
			return newBigIntLiteral(n), nil
		}
		return logical.IntLiteral(n), nil
	}
	digits := strings.TrimRight(text, "LSYFDBlsyfdb")
	t, hasSuffix := numberSuffixTypes[strings.ToUpper(text[len(digits):])]
	switch {
	case digits != text && (!hasSuffix || !d.NumberSuffixes), strings.Trim(digits, "0123456789.eE+-") != "":
		return nil, fmt.Errorf("syntax error: invalid numeric literal %.40s", text)
	case hasSuffix:
	case d.FractionIsFloat || strings.ContainsAny(digits, "eE") && !d.ExponentIsExact:
		t = value.DoubleType
	default:
		t = value.NumericType
	}
	v, ok := parseNumber(digits, t)
	if t.Kind == value.Decimal && d.Decimals != dialect.Unbounded {
		t = value.DecimalType(max(v.Digits(), v.Scale()), v.Scale())
		ok = ok && int(t.Precision) <= d.MaxPrecision
	}
	if !ok && (!d.DynamicTyping || !math.IsInf(v.Float(), 0)) {
		return nil, fmt.Errorf("numeric literal %.40s is malformed or out of range", text)
	}
	return &logical.Literal{Value: v, DataType: t}, nil
}

func parseNumber(digits string, t value.Type) (value.Value, bool) {
	switch t.Kind {
	case value.Int:
		n, err := strconv.ParseInt(digits, 10, int(t.Bits))
		return value.NewInt(n), err == nil
	case value.Float:
		f, err := strconv.ParseFloat(digits, int(t.Bits))
		return value.NewFloat(f), err == nil
	default:
		return value.ParseDecimal(digits)
	}
}

func newBigIntLiteral(n int64) *logical.Literal {
	return &logical.Literal{Value: value.NewInt(n), DataType: value.BigIntType}
}

func newIntervalLiteral(span value.Span) *logical.Literal {
	return &logical.Literal{Value: value.NewInterval(span), DataType: value.IntervalType}
}

func (a *analyzer) analyzeTypedLiteral(e *ast.TypedLiteral) (literal logical.Expr) {
	if err := abort.Try(func() { literal = a.resolveTypedLiteral(e) }); err != nil {
		text := a.formatTypeName(e.Type) + " " + a.QuoteText(e.Text)
		return a.delegateScalar(e.Pos, callSyntax{name: a.formatTypeName(e.Type) + " literal", fragments: []string{text}}, err)
	}
	return literal
}

func (a *analyzer) resolveTypedLiteral(e *ast.TypedLiteral) logical.Expr {
	t := a.withPos(e.Pos).unwrap(resolveType(a.Dialect, e.Type))
	if t.Kind != value.Date && a.ComputesInLocalTime { // the literal is a DATETIME or a TIME with as many fraction digits as its text
		_, fraction, _ := strings.Cut(e.Text, ".")
		if t.Kind == value.Instant {
			t.Kind = value.Timestamp
		}
		t = t.WithFractionDigits(min(len(fraction)-len(strings.TrimLeft(fraction, "0123456789")), 6))
	}
	text := logical.TextLiteral(e.Text)
	cast := a.withPos(e.Pos).unwrap(fn.BindCast(a.Dialect, text, t, logical.Try))
	v := a.withPos(e.Pos).unwrap(fn.Evaluate(&fn.Env{Dialect: a.Dialect, Now: a.session.Now}, cast))
	if v.IsNull() {
		a.failf(e.Pos, "%s is not a valid %s", text.Value.Quoted(), t)
	}
	return &logical.Literal{Value: v, DataType: t}
}

// evaluateConstant evaluates e, which must reference no column and call no volatile function.
func (a *analyzer) evaluateConstant(e ast.Expr) *logical.Literal {
	bound := a.analyzeExpr(e, &scope{})
	if logical.IsVolatile(bound) {
		a.failf(e.Position(), "expected a constant, got the volatile expression %s", logical.ExprString(bound))
	}
	return &logical.Literal{Value: a.withPos(e.Position()).unwrap(fn.Evaluate(a.newEnv(), bound)), DataType: bound.Type()}
}
