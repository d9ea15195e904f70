package why

import (
	"cmp"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/planlab/planlab/logical/value"
)

// mismatch is a kind of difference between two values that is invisible or unintended.
type mismatch struct {
	cause       Cause
	description string
	// normalize removes the difference. It is applied after the normalizations of the preceding entries of textMismatches.
	normalize func(string) string
	// function, if not empty, is the SQL function that removes the difference, and apply is its definition.
	function string
	apply    func(string) string
	// advice applies if function does not remove the difference.
	advice string
}

var (
	whitespaceMismatch = &mismatch{
		Whitespace, "whitespace", normalizeWhitespace, "trim", func(s string) string { return strings.Trim(s, " ") },
		"remove the whitespace or the invisible characters where the values are written, since trim removes only outer spaces",
	}
	unicodeMismatch = &mismatch{
		cause: UnicodeForm, description: "Unicode normalization form", normalize: norm.NFKC.String,
		advice: "normalize the values to one Unicode form, such as NFC, where they are written",
	}
	letterCaseMismatch = &mismatch{LetterCase, "letter case", strings.ToLower, "lower", strings.ToLower, "normalize both letter case and whitespace"}
	numberMismatch     = &mismatch{
		cause: KeyFormat, description: "leading or trailing zeros", normalize: normalizeNumber,
		advice: "compare both sides as numbers, or keep the key as text from its source on",
	}
	separatorMismatch = &mismatch{
		cause: KeyFormat, description: "separators", normalize: removeSeparators, advice: "remove the separators on both sides, with replace",
	}
	prefixMismatch = &mismatch{
		cause: KeyFormat, description: "a prefix", normalize: removeNumberPrefix, advice: "remove the prefix, or add it on the other side",
	}
	floatMismatch = &mismatch{cause: LossyCast, description: "floating-point rounding", advice: "store the keys as DECIMAL, or round both sides"}

	// spellingMismatches apply to any text, and textMismatches to join keys.
	spellingMismatches = []*mismatch{whitespaceMismatch, unicodeMismatch, letterCaseMismatch}
	textMismatches     = append(spellingMismatches[:3:3], numberMismatch, separatorMismatch, prefixMismatch)
)

func isWhitespace(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r)
}

func normalizeWhitespace(s string) string {
	if !strings.ContainsFunc(s, isWhitespace) {
		return s
	}
	// A format character, such as a zero-width space, separates nothing.
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if isWhitespace(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, s)), " ")
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// isDecimal reports whether s is digits with an optional sign and at most one point.
func isDecimal(s string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(s, "-"), ".")
	return whole != "" && strings.TrimLeftFunc(whole, isDigit) == "" && strings.TrimLeftFunc(fraction, isDigit) == ""
}

func normalizeNumber(s string) string {
	if !isDecimal(s) {
		return s
	}
	if whole, fraction, hasPoint := strings.Cut(s, "."); hasPoint && strings.Trim(fraction, "0") == "" {
		s = whole
	}
	return cmp.Or(strings.TrimLeft(s, "0"), "0")
}

// removeSeparators returns s without its punctuation, unless s is a number.
func removeSeparators(s string) string {
	if !strings.ContainsAny(s, separators) || isDecimal(s) {
		return s
	}
	return normalizeNumber(strings.Map(func(r rune) rune {
		if strings.ContainsRune(separators, r) {
			return -1
		}
		return r
	}, s))
}

const separators = ` -_./:(){}"'`

// removeNumberPrefix returns the number at the end of s if only letters precede it, and otherwise s.
func removeNumberPrefix(s string) string {
	if number := strings.TrimLeftFunc(s, func(r rune) bool { return 'a' <= r && r <= 'z' || r == '#' }); isDecimal(number) {
		return normalizeNumber(number)
	}
	return s
}

// roundFraction returns v, a float, with fewer digits if it is not a whole number.
func roundFraction(v value.Value) value.Value {
	if v.Float() == math.Trunc(v.Float()) {
		return v
	}
	return value.NewFloat(float64(float32(v.Float())))
}

// hashNormalForm returns a hash that is equal for rows whose values differ only by a mismatch. A prefixMismatch counts only if
// ignoresPrefix is true.
func hashNormalForm(row value.Row, ignoresPrefix bool) (hash uint64) {
	for _, v := range row {
		switch v.Kind() {
		case value.Text:
			v = value.NewInt(int64(hashSignificantCharacters(v.Text(), ignoresPrefix)))
		case value.Float:
			v = roundFraction(v)
		default:
		}
		hash = value.Bytewise.Hash(hash, v)
	}
	return hash
}

// hashSignificantCharacters returns the FNV-1a hash of the lower-case letters and digits of s, without leading zeros and a
// fraction of zeros. If ignoresPrefix is true, it also omits the letters before the first digit.
func hashSignificantCharacters(s string, ignoresPrefix bool) uint64 {
	const offsetBasis, prime = 14695981039346656037, 1099511628211
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			s = strings.ToLower(norm.NFKC.String(normalizeWhitespace(s)))
			break
		}
	}
	if point := strings.IndexByte(s, '.'); point >= 0 && isDecimal(strings.TrimSpace(s)) && strings.Trim(s[point+1:], "0 ") == "" {
		s = s[:point]
	}
	hash, hasDigit := uint64(offsetBasis), false
	for i := range len(s) {
		switch c := s[i]; {
		case isDigit(rune(c)):
			if ignoresPrefix && !hasDigit {
				hash = offsetBasis
			}
			hasDigit = true
			if c != '0' || hash != offsetBasis {
				hash = (hash ^ uint64(c)) * prime
			}
		case 'a' <= c|0x20 && c|0x20 <= 'z':
			hash = (hash ^ uint64(c|0x20)) * prime
		case c >= utf8.RuneSelf:
			hash = (hash ^ uint64(c)) * prime
		}
	}
	return hash
}

// classifyMismatch returns the first of mismatches after whose normalization a and b are equal. It returns nil if they are
// already equal, or remain different.
func classifyMismatch(a, b value.Value, mismatches []*mismatch) *mismatch {
	if a.Kind() == value.Float && b.Kind() == value.Float && !a.Equal(b) && roundFraction(a).Equal(roundFraction(b)) {
		return floatMismatch
	}
	x, y := a.Text(), b.Text()
	if x == y || a.Kind() != value.Text || b.Kind() != value.Text {
		return nil
	}
	for _, m := range mismatches {
		// Keys with different prefixes are different, and so are those that place their separators differently.
		if m == prefixMismatch && !isDecimal(x) && !isDecimal(y) || m == separatorMismatch && splitsDigitsDifferently(x, y) {
			return nil
		}
		x, y = m.normalize(x), m.normalize(y)
		if x == y {
			return m
		}
	}
	return nil
}

// splitsDigitsDifferently reports whether a and b both have separators, as many, and in different positions, like 1-23 and 12-3.
func splitsDigitsDifferently(a, b string) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	x, y := strings.FieldsFunc(a, isSeparator), strings.FieldsFunc(b, isSeparator)
	return len(x) == len(y) && len(x) > 1 && strings.Join(x, " ") != strings.Join(y, " ")
}

// mayNormalizeEqually is a fast prefilter for spellingMismatches that compares a and b up to their first differing byte.
func mayNormalizeEqually(a, b string) bool {
	for i := 0; i < len(a) && i < len(b); i++ {
		if x, y := a[i], b[i]; x <= ' ' && x != y || y <= ' ' && x != y || x >= utf8.RuneSelf || y >= utf8.RuneSelf {
			return true
		} else if x|0x20 != y|0x20 {
			return false
		}
	}
	return a != b
}
