package fn

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// maxValueSize is the maximum number of bytes in a string, or items in an array, that one call may allocate.
const maxValueSize = 1 << 26

func checkValueSize(size int64) {
	if size > maxValueSize {
		throwUnmodelled("allocating a value of more than %d bytes or items", maxValueSize)
	}
}

func defineTextFunction(id string, f func(string) string) *Scalar {
	return defineScalar(id, listParams(text), text, func(_ *callSite, a []value.Value) value.Value {
		return value.NewText(f(a[0].Text()))
	}).withOptions(markNullOnlyOnNullInput)
}

func defineTextToInt(id string, f func(string) int) *Scalar {
	return defineScalar(id, listParams(text), countType, func(_ *callSite, a []value.Value) value.Value {
		return value.NewInt(int64(f(a[0].Text())))
	}).withOptions(markNullOnlyOnNullInput)
}

func defineCaseMapping(id string, to func(rune) rune) {
	defineScalar(id, listParams(text), text, func(s *callSite, a []value.Value) value.Value {
		return value.NewText(strings.Map(func(r rune) rune {
			switch {
			case r >= utf8.RuneSelf && s.ASCIICase:
				return r
			case r < utf8.RuneSelf:
			case strings.ContainsRune("ßİıŉΣ", r) || unicode.Is(unicode.Lt, r) || r >= 0xfb00 && r <= 0xfb17:
				throwUnmodelled("changing the case of %q, on which engines differ,", r)
			case r > 'þ' || r == 'µ':
				s.deferToEngine("a case mapping that depends on the Unicode version")
			}
			return to(r)
		}, a[0].Text()))
	}).withOptions(markNullOnlyOnNullInput)
}

func init() {
	defineCaseMapping("upper", unicode.ToUpper)
	defineCaseMapping("lower", unicode.ToLower)
	defineTextToInt("length", utf8.RuneCountInString)
	octetLength := defineTextToInt("octet_length", func(s string) int { return len(s) })
	octetLength.
		withOptions(markReadsBytes, withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
			if original := logical.StripImplicitCasts(args[0]); isText(original) && original.Type().FixedLength {
				args[0] = original // the padding counts
			}
			return octetLength.getDeclaredType(d)
		}))
	defineScalar("length.binary", listParams(value.BinaryType), countType, func(_ *callSite, a []value.Value) value.Value {
		return value.NewInt(int64(len(a[0].Text())))
	}).withOptions(markNullOnlyOnNullInput)
	defineTextToInt("ascii", func(s string) int { return int(append([]rune(sliceChars(s, 0, 1)), 0)[0]) })
	defineTextToInt("unicode", func(s string) int { return int(append([]rune(sliceChars(s, 0, 1)), -1)[0]) })
	defineTextToInt("ascii.byte", func(s string) int { return int((s + "\x00")[0]) })
	defineScalar("reverse", listParams(text), text, func(s *callSite, a []value.Value) value.Value {
		runes := []rune(a[0].Text())
		if s.UsesGraphemes && slices.ContainsFunc(runes, mayJoinGrapheme) {
			return throwUnmodelled("reversing the grapheme clusters of %s", a[0].Quoted())
		}
		slices.Reverse(runes)
		return value.NewText(string(runes))
	}).withOptions(markNullOnlyOnNullInput)
	defineScalar("levenshtein", listParams(text, text), countType, func(_ *callSite, a []value.Value) value.Value {
		return value.NewInt(int64(computeEditDistance([]rune(a[0].Text()), []rune(a[1].Text()))))
	}).withOptions(markNullOnlyOnNullInput)
	defineScalar("char.latin1", listParams(integer), text, func(_ *callSite, a []value.Value) value.Value {
		if a[0].Int() < 0 {
			return value.NewText("")
		}
		return value.NewText(string(rune(a[0].Int() % 256)))
	}).withOptions(markNullOnlyOnNullInput)
	defineScalar("chr", listParams(integer), text, func(_ *callSite, a []value.Value) value.Value {
		if n := a[0].Int(); n <= 0 || n > unicode.MaxRune || !utf8.ValidRune(rune(n)) {
			return throwUnmodelled("the character with code point %d", n)
		}
		return value.NewText(string(rune(a[0].Int())))
	}).withOptions(markNullOnlyOnNullInput)

	defineTrim("trim", "trim.spaces", "BOTH", strings.Trim)
	defineTrim("ltrim", "ltrim.spaces", "LEADING", strings.TrimLeft)
	defineTrim("rtrim", "rtrim.spaces", "TRAILING", strings.TrimRight)

	defineSubstring("substring.clamped", sliceClamped)
	defineSubstring("substring.empty_outside", sliceEmptyOutside)
	defineSubstring("substring", sliceStandard)
	defineSubstring("substr.bidirectional", sliceBidirectional)
	defineLeftRight("left", func(s string, n int64) string { return sliceChars(s, 0, n) })
	defineLeftRight("right", func(s string, n int64) string { return sliceChars(s, countChars(s)-n, math.MaxInt64) })

	defineScalar("concat", listParams(text), text, evaluateConcat).withOptions(markVariadic, markNullOnlyOnNullInput)
	defineScalar("concat.binary", listParams(value.BinaryType), value.BinaryType, func(s *callSite, a []value.Value) value.Value {
		return value.NewBinary(evaluateConcat(s, a).Text())
	}).withOptions(markVariadic, markNullOnlyOnNullInput, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
		if slices.ContainsFunc(args, func(arg logical.Expr) bool { return logical.StripImplicitCasts(arg).Type().Kind != value.Binary }) {
			throwBindError("concatenating binary and other values is not supported")
		}
		return value.BinaryType
	}))
	defineScalar("concat.skip_nulls", listParams(anyType), text, evaluateConcat).
		withOptions(markVariadic, markNonStrict, withTypeInference(coerceConcatArguments))
	concatOperator := defineScalar("||", listParams(anyType, anyType), text, evaluateConcat).
		withOptions(markInfix, markNullOnlyOnNullInput, withTypeInference(coerceAllToText))
	defineDispatcher("||.dispatch", listParams(anyType, anyType), func(d *dialect.Dialect, a []logical.Expr) logical.Expr {
		if a[0].Type().Kind == value.Array || a[1].Type().Kind == value.Array {
			return concatArrays.bindCall(d, a...)
		}
		return concatOperator.bindCall(d, a...)
	})
	defineScalar("concat_ws", listParams(text, anyType), text, func(_ *callSite, a []value.Value) value.Value {
		if a[0].IsNull() {
			return null
		}
		var parts []value.Value
		for _, v := range a[1:] {
			parts = append(parts, v.Items()...)
			if v.Kind() != value.Array {
				parts = append(parts, v)
			}
		}
		return joinText(parts, a[0].Text())
	}).withOptions(markVariadic, markNonStrict, withTypeInference(coerceConcatArguments))

}

// Functions that replace, pad, search and split text.
func init() {
	defineScalar("replace", listParams(text, text, text), text, func(_ *callSite, a []value.Value) value.Value {
		replacement := append(a, value.NewText(""))[2].Text()
		if a[1].Text() == "" {
			return a[0]
		}
		checkValueSize(int64(strings.Count(a[0].Text(), a[1].Text())) * int64(len(replacement)))
		return value.NewText(strings.ReplaceAll(a[0].Text(), a[1].Text(), replacement))
	}).withOptions(withOptionalParams(1), markNullOnlyOnNullInput)
	defineScalar("repeat", listParams(text, integer), text, func(_ *callSite, a []value.Value) value.Value {
		times := min(max(a[1].Int(), 0), maxValueSize+1)
		checkValueSize(times * int64(len(a[0].Text())))
		return value.NewText(strings.Repeat(a[0].Text(), int(times)))
	})
	definePad("lpad", func(s, padding string) string { return padding + s })
	definePad("rpad", func(s, padding string) string { return s + padding })
	defineScalar("translate", listParams(text, text, text), text, func(_ *callSite, a []value.Value) value.Value {
		from, to := []rune(a[1].Text()), []rune(a[2].Text())
		return value.NewText(strings.Map(func(r rune) rune {
			switch i := slices.Index(from, r); {
			case i < 0:
				return r
			case i < len(to):
				return to[i]
			default:
				return -1
			}
		}, a[0].Text()))
	}).withOptions(markNullOnlyOnNullInput)

	instr := defineScalar("instr", listParams(text, text), countType, func(s *callSite, a []value.Value) value.Value {
		haystack, needle := a[0].Text(), a[1].Text()
		if s.Collation.IsNondeterministic() && s.LikeFold != nil {
			s.requireExactFolding(haystack, needle)
			if !isASCII(haystack) || !isASCII(needle) {
				s.deferToEngine("a case-insensitive search in non-ASCII text")
			}
			haystack, needle = strings.Map(s.LikeFold, haystack), strings.Map(s.LikeFold, needle)
		}
		before, _, found := strings.Cut(haystack, needle)
		if !found {
			return value.NewInt(0)
		}
		return value.NewInt(countChars(before) + 1)
	}).withOptions(markNullOnlyOnNullInput)
	defineMacro("position", listParams(text, text), func(d *dialect.Dialect, a []logical.Expr) logical.Expr {
		return instr.bindCall(d, a[1], a[0])
	})
	for id, test := range map[string]func(s, part string) bool{
		"starts_with": strings.HasPrefix, "ends_with": strings.HasSuffix,
		"contains": strings.Contains,
	} {
		defineScalar(id, listParams(text, text), boolean, func(_ *callSite, a []value.Value) value.Value {
			return value.NewBool(test(a[0].Text(), a[1].Text()))
		}).withOptions(markNullOnlyOnNullInput)
	}
	defineScalar("split_part", listParams(text, text, integer), text, func(_ *callSite, a []value.Value) value.Value {
		parts, n := strings.Split(a[0].Text(), a[1].Text()), a[2].Int()
		if n == 0 || a[1].Text() == "" {
			return throwUnmodelled("split_part with an empty delimiter or part 0")
		}
		if n < 0 {
			n += int64(len(parts)) + 1
		}
		if n < 1 || n > int64(len(parts)) {
			return value.NewText("")
		}
		return value.NewText(parts[n-1])
	}).withOptions(markNullOnlyOnNullInput)
	defineScalar("substring_index", listParams(text, text, integer), text, func(_ *callSite, a []value.Value) value.Value {
		if a[1].Text() == "" {
			return value.NewText("")
		}
		parts, n := strings.Split(a[0].Text(), a[1].Text()), a[2].Int()
		if hasOverlappingMatches(a[0].Text(), a[1].Text()) {
			return throwUnmodelled("substring_index with overlapping occurrences of %s", a[1].Quoted())
		}
		if all := int64(len(parts)); n >= 0 {
			parts = parts[:min(n, all)]
		} else {
			parts = parts[max(all+n, 0):]
		}
		return value.NewText(strings.Join(parts, a[1].Text()))
	}).withOptions(markNullOnlyOnNullInput)
	defineScalar("string_split", listParams(text, text), value.ArrayType(text), func(_ *callSite, a []value.Value) value.Value {
		switch {
		case a[0].IsNull():
			return null
		case a[1].IsNull() || a[0].Text() == "" && a[1].Text() != "":
			return newArray(a[:1])
		default:
			return newTextArray(strings.Split(a[0].Text(), a[1].Text()))
		}
	}).withOptions(markNonStrict, markNullOnlyOnNullInput)
}

// mayJoinGrapheme reports whether r can form one grapheme cluster with an adjacent character.
func mayJoinGrapheme(r rune) bool {
	const firstCombiningMark = 0x300
	return r == '\r' || r >= firstCombiningMark && !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Han)
}

func coerceAllToText(d *dialect.Dialect, args []logical.Expr) value.Type {
	for i, arg := range args {
		switch t := arg.Type(); {
		case d.DynamicTyping:
			args[i] = coerceArgument(d, arg, text)
		case t.Kind == value.Binary:
			throwBindError("a binary operand of a text function is not supported")
		case t.Kind != value.Array || t.ItemType(0).Kind != value.Text || !d.CastsNestedToText:
			args[i] = Coerce(arg, text)
		}
	}
	return text
}

// coerceConcatArguments is coerceAllToText with the dialect's ConcatAbbreviatesBooleans applied. A CHAR(n) keeps its padding.
func coerceConcatArguments(d *dialect.Dialect, args []logical.Expr) value.Type {
	for i, arg := range args {
		if d.ConcatAbbreviatesBooleans && arg.Type().Kind == value.Bool {
			args[i] = bindByName(d, "left", bindCast(d, arg, text, logical.Explicit), logical.IntLiteral(1))
		}
		if !arg.Type().FixedLength || !d.CharToTextTrims {
			coerceAllToText(d, args[i:i+1])
		}
	}
	return text
}

func evaluateConcat(_ *callSite, a []value.Value) value.Value { return joinText(a, "") }

// joinText joins the non-NULL values with separator.
func joinText(values []value.Value, separator string) value.Value {
	parts, size := make([]string, 0, len(values)), 0
	for _, v := range values {
		if !v.IsNull() {
			parts, size = append(parts, v.Text()), size+len(v.Text())+len(separator)
		}
	}
	checkValueSize(int64(size))
	return value.NewText(strings.Join(parts, separator))
}

// hasOverlappingMatches reports whether two occurrences of the non-empty delimiter overlap in s.
func hasOverlappingMatches(s, delimiter string) bool {
	for shift := 1; shift < len(delimiter); shift++ {
		if strings.HasPrefix(delimiter, delimiter[shift:]) && strings.Contains(s, delimiter[:shift]+delimiter) {
			return true
		}
	}
	return false
}

func newTextArray(parts []string) value.Value {
	items := make([]value.Value, len(parts))
	for i, part := range parts {
		items[i] = value.NewText(part)
	}
	return value.NewList(value.Array, items)
}

// unicodeSpaces is the Unicode category Zs.
const unicodeSpaces = " \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"

// defineTrim registers three entries for side: id, with an optional character set; spacesID, which removes only spaces;
// and the SQL form TRIM(side characters FROM text).
func defineTrim(id, spacesID, side string, trim func(s, charSet string) string) {
	eval := func(s *callSite, a []value.Value) value.Value {
		charSet := append(a, value.NewText(" "))[1].Text()
		if len(a) == 1 && s.TrimsUnicodeSpaces {
			charSet = unicodeSpaces
		}
		if s.TrimRemovesSubstring && countChars(charSet) > 1 {
			return throwUnmodelled("TRIM of several characters in MySQL")
		}
		return value.NewText(trim(a[0].Text(), charSet))
	}
	defineScalar(id, listParams(text, text), text, eval).withOptions(withOptionalParams(1), markNullOnlyOnNullInput)
	defineScalar(spacesID, listParams(text), text, eval).withOptions(markNullOnlyOnNullInput)
	defineScalar("trim_"+strings.ToLower(side), listParams(text, text), text, eval).withOptions(markNullOnlyOnNullInput).
		withPrinter(func(_ *dialect.Dialect, _ *logical.Call, args []string) string {
			return "TRIM(" + side + " " + args[1] + " FROM " + args[0] + ")"
		})
}

func countChars(s string) int64 { return int64(utf8.RuneCountInString(s)) }

// sliceChars returns the characters of s in the zero-based, half-open range [from, to).
func sliceChars(s string, from, to int64) string {
	start, n := len(s), int64(0)
	from = max(from, 0)
	for i := range s {
		if n == from {
			start = i
		}
		if n >= to {
			return s[min(start, i):i]
		}
		n++
	}
	return s[start:]
}

const maxSubstringLength = math.MaxInt32

func defineSubstring(id string, slice func(s string, start, n int64) string) {
	defineScalar(id, listParams(text, integer, integer), text, func(_ *callSite, a []value.Value) value.Value {
		start, n := a[1].Int(), int64(maxSubstringLength)
		if len(a) > 2 {
			n = a[2].Int()
		}
		if max(start, -start, n, -n) > maxSubstringLength {
			return throwUnmodelled("a substring position or length above 2^31")
		}
		return value.NewText(slice(a[0].Text(), start, n))
	}).withOptions(withOptionalParams(1), markNullOnlyOnNullInput, withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
		if d.UntypedLiterals && isText(logical.StripImplicitCasts(args[1])) {
			throwBindError("substring with a pattern is not supported")
		}
		return text
	}))
}

func sliceClamped(s string, start, n int64) string {
	if start < 0 {
		start += countChars(s)
	} else {
		start = max(start-1, 0)
	}
	return sliceChars(s, start, start+n)
}

func sliceEmptyOutside(s string, start, n int64) string {
	if start == 0 || start < 0 && -start > countChars(s) {
		return ""
	}
	return sliceClamped(s, start, n)
}

func sliceStandard(s string, start, n int64) string {
	if n < 0 {
		throwOrReturnNull(dialect.Fails, "the substring length must be non-negative, got %d", n)
	}
	return sliceChars(s, start-1, start-1+n)
}

// sliceBidirectional returns n characters from start, or the -n characters before start if n is negative.
func sliceBidirectional(s string, start, n int64) string {
	start--
	if start < -1 {
		start += countChars(s) + 1
	}
	return sliceChars(s, min(start, start+n), max(start, start+n))
}

// defineLeftRight registers left or right, and a variant in which a negative count is the number of characters to remove.
func defineLeftRight(name string, end func(s string, n int64) string) {
	defineScalar(name, listParams(text, integer), text, func(_ *callSite, a []value.Value) value.Value {
		return value.NewText(end(a[0].Text(), max(a[1].Int(), 0)))
	}).withOptions(markNullOnlyOnNullInput)
	defineScalar(name+".negative_count", listParams(text, integer), text, func(_ *callSite, a []value.Value) value.Value {
		n := a[1].Int()
		if n < 0 {
			n = max(n+countChars(a[0].Text()), 0)
		}
		return value.NewText(end(a[0].Text(), n))
	}).withOptions(markNullOnlyOnNullInput)
}

func definePad(id string, join func(s, padding string) string) {
	defineScalar(id, listParams(text, integer, text), text, func(_ *callSite, a []value.Value) value.Value {
		s, n, padding := a[0].Text(), a[1].Int(), append(a, value.NewText(" "))[2].Text()
		padCount := n - countChars(s)
		if n < 0 || padding == "" {
			return throwUnmodelled("padding to a negative length or with empty text")
		}
		if padCount <= 0 {
			return value.NewText(sliceChars(s, 0, n))
		}
		checkValueSize(n)
		return value.NewText(join(s, sliceChars(strings.Repeat(padding, int(padCount/countChars(padding))+1), 0, padCount)))
	}).withOptions(withOptionalParams(1), markNullOnlyOnNullInput)
}

func computeEditDistance(a, b []rune) int {
	checkValueSize(int64(len(a)) * int64(len(b)))
	costs := logical.AllOrdinals(len(b) + 1)
	for i := range a {
		diagonal := costs[0]
		costs[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(b)]
}
