package fn

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// coerceEnumToText returns an enum e as text, and any other e unchanged.
func coerceEnumToText(e logical.Expr) logical.Expr {
	if e.Type().Class() == value.Enum {
		return Coerce(e, text)
	}
	return e
}

// coerceCustomToNumber coerces e, which has a custom type, to a number. It returns nil if no coercion is modelled.
func coerceCustomToNumber(d *dialect.Dialect, e logical.Expr) logical.Expr {
	switch t := e.Type(); {
	case t.Kind.IsNumber():
		return Coerce(e, value.UnsignedType(t.Bits))
	case t.Class() == value.Enum && d.EnumsAreIndexedText:
		return Coerce(e, double)
	default:
		return nil
	}
}

// coerceCustomArgument is coerceArgument for an e or a parameter type expected that is custom.
func coerceCustomArgument(d *dialect.Dialect, e logical.Expr, expected value.Type) logical.Expr {
	switch actual := e.Type(); {
	case actual.Custom == expected.Custom:
		return e
	case actual.Kind == value.Null || isUntypedLiteral(d, e):
		return Coerce(e, expected)
	case expected.Kind == value.Text && (actual.Class() == value.Enum && d.EnumsCoerceToText || isJSONType(actual) && d.JSONCoercesToText):
		return Coerce(e, expected)
	case isJSONType(expected) && actual.Kind == value.Text && (d.JSONCoercesToText || d.ScalarsCoerceToJSON):
		return &logical.Cast{Arg: e, To: expected, Mode: logical.Store}
	case d.ImplicitArgumentCasts && isCustomCastable(d, actual, expected):
		return Coerce(e, expected)
	default:
		return nil
	}
}

// coerceCustomOperands is coerceComparisonOperands for operands of which one has a custom type.
func coerceCustomOperands(d *dialect.Dialect, l, r logical.Expr) (logical.Expr, logical.Expr) {
	lt, rt := l.Type(), r.Type()
	if !isCustomType(lt) {
		r, l = coerceCustomOperands(d, r, l)
		return l, r
	}
	constant, isLiteral := logical.LiteralValue(r)
	isEnumAsText := lt.Class() == value.Enum && d.EnumsCoerceToText && (lt.Custom != rt.Custom || d.EnumsAreIndexedText)
	switch {
	case lt.Class() == value.JSON && !d.JSONCoercesToText:
	case isEnumAsText && (rt.Kind == value.Text || rt.Class() == value.Enum):
		return coerceComparisonOperands(d, Coerce(l, text), coerceEnumToText(r))
	case rt.Kind == value.Null || lt.Custom == rt.Custom:
		return l, r
	case lt.Class() == value.Opaque && isUntypedLiteral(d, r): // the engine parses the text when it ranks it
		return l, &logical.Literal{Value: lt.NewValue(constant.Text()), DataType: lt}
	case lt.Class() == value.Year && isLiteral && isTwoDigitYear(constant):
		return l, Coerce(r, lt)
	case lt.Class() == value.BitField && rt.Kind == value.Binary && isLiteral:
		return l, Coerce(r, value.BitFieldType(64))
	case lt.Class() == value.BitField && rt.Kind == value.Text:
	case lt.Kind.IsNumber() || isEnumAsText && d.EnumsAreIndexedText && rt.Kind.IsNumber():
		return coerceComparisonOperands(d, coerceCustomToNumber(d, l), r)
	case lt.Class() == value.Opaque:
	case coercesToCustomType(d, r, lt):
		return l, Coerce(r, lt)
	}
	throwBindError("cannot compare %s with %s", lt, rt)
	return nil, nil
}

// coercesToCustomType reports whether a comparison converts the operand e to the custom type t.
func coercesToCustomType(d *dialect.Dialect, e logical.Expr, t value.Type) bool {
	_, isLiteral := logical.LiteralValue(e)
	return isUntypedLiteral(d, e) || e.Type().Kind == value.Text && (isLiteral && d.TimesAreDurations || d.JSONCoercesToText) ||
		isJSONType(t) && d.ScalarsCoerceToJSON && isCustomCastable(d, e.Type(), t)
}

func isTwoDigitYear(v value.Value) bool {
	digits := v.String()
	return len(digits) > 0 && len(digits) <= 2 && integerPrefix.FindString(digits) == digits && digits[0] != '-'
}

// getCommonCustomType is getCommonType for different types of which one is custom, and neither is the type of NULL.
func getCommonCustomType(d *dialect.Dialect, a, b value.Type) (value.Type, bool) {
	if !isCustomType(a) {
		a, b = b, a
	}
	switch {
	case a.Custom == b.Custom && a.Kind == value.Keyed:
		common := value.Type{Kind: value.Keyed, Custom: a.Custom}
		if a.HasScale && b.HasScale {
			common = common.WithFractionDigits(int(max(a.Scale, b.Scale)))
		}
		return common, true
	case a.Class() == value.Opaque:
		return a, absorbsType(d, a, b)
	case a.Class() == value.Enum && d.EnumsCoerceToText:
		return text, b.Kind == value.Text || b.Class() == value.Enum || d.MixedBranchesAreText
	case a.Class() == value.Year || a.Class() == value.BitField && b.Kind.IsNumber():
		return getCommonType(d, value.UnsignedType(a.Bits), b)
	case b.Kind == value.Text && d.MixedBranchesAreText:
		return text, isCustomCastable(d, a, text)
	default:
		return a, isJSONType(a) && b.Kind == value.Text && d.JSONCoercesToText
	}
}

// absorbsType reports whether the type opaque, which stands in for a modelled type of that name, is its common type with other.
func absorbsType(d *dialect.Dialect, opaque, other value.Type) bool {
	modelled, err := d.Type(strings.ToLower(opaque.Custom.Name))
	if err != nil || other.Custom != nil || !d.UntypedLiterals {
		return false
	}
	common, ok := getCommonType(d, modelled, other)
	return ok && common.Equal(modelled)
}

// coerceSpecialBranches converts the enums and bit fields among the branches exprs, where d does not keep their type.
func coerceSpecialBranches(d *dialect.Dialect, exprs []logical.Expr) {
	hasText := slices.ContainsFunc(exprs, func(e logical.Expr) bool { return e.Type().Kind == value.Text })
	for i, e := range exprs {
		if d.EnumsAreIndexedText || d.EnumsCoerceToText && hasText {
			e = coerceEnumToText(e)
		}
		exprs[i] = coerceBitResult(d, e)
	}
}

// coerceBitResult returns a BIT(n) e as the unsigned integer that a function returns for it in d, and any other e unchanged.
func coerceBitResult(d *dialect.Dialect, e logical.Expr) logical.Expr {
	if d.BitResultsAreNumbers && e.Type().Class() == value.BitField {
		return coerceCustomToNumber(d, e)
	}
	return e
}

// coerceExtremumArgument returns e as min and max compare it.
func coerceExtremumArgument(d *dialect.Dialect, e logical.Expr) logical.Expr {
	if d.EnumsAreIndexedText {
		e = coerceEnumToText(e)
	}
	return coerceBitResult(d, e)
}

// startsWithChar reports whether the first of the branches exprs that has a type is CHAR(n). They then have the type
// CHAR with no length, if d converts between CHAR(n) and text implicitly.
func startsWithChar(d *dialect.Dialect, exprs []logical.Expr) bool {
	i := slices.IndexFunc(exprs, func(e logical.Expr) bool { return e.Type().Kind != value.Null && !isUntypedLiteral(d, e) })
	return d.CharToTextTrims && i >= 0 && exprs[i].Type().FixedLength
}

// comparesEachItem reports whether arg IN (items), given as operands, compares each item by the rules of =.
func comparesEachItem(operands []logical.Expr) bool {
	return slices.ContainsFunc(operands, func(e logical.Expr) bool { return isCustomType(e.Type()) })
}
