package dialect

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/value"
)

var (
	bytewise           = &value.Collation{}
	bytesNullItemsLast = &value.Collation{NullItemsLast: true}
	paddedBytewise     = &value.Collation{PadSpace: true}
	// generalCaseInsensitive is MySQL's general_ci: one weight per character, insensitive to case and accents.
	generalCaseInsensitive = &value.Collation{PadSpace: true, SortKey: func(s string) string { return strings.Map(foldCaseAndAccents, s) }}
	// unicodeCaseInsensitive is the first level of the Unicode Collation Algorithm.
	unicodeCaseInsensitive = &value.Collation{IsRanked: true, SortKey: computePrimaryWeights}
)

// newPaddedUnicodeCollation returns unicodeCaseInsensitive with trailing spaces ignored and fold applied to each character.
func newPaddedUnicodeCollation(fold func(rune) rune) *value.Collation {
	return &value.Collation{IsRanked: true, SortKey: func(s string) string {
		return computePrimaryWeights(strings.Map(fold, strings.TrimRight(s, " ")))
	}}
}

func toLowerASCII(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	return r
}

// foldCaseAndAccents returns r in upper case and without its accents.
func foldCaseAndAccents(r rune) rune {
	switch {
	case r < utf8.RuneSelf || r == 'й' || r == 'Й':
	case r == 'ß':
		r = 's'
	case r > 0xffff:
		r = utf8.RuneError
	case unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic):
		r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
	}
	return unicode.ToUpper(r)
}

var (
	primaryCollators = sync.Pool{New: func() any { return collate.New(language.Und, collate.Loose) }}
	asciiWeights     = sync.OnceValue(func() (weights [utf8.RuneSelf]string) {
		for c := range weights {
			weights[c] = computeCollatorKey(&primaryCollators, string(rune(c)))
		}
		return weights
	})
)

func computeCollatorKey(pool *sync.Pool, s string) string {
	c := pool.Get().(*collate.Collator)
	defer pool.Put(c)
	return string(c.KeyFromString(new(collate.Buffer), s))
}

func computePrimaryWeights(s string) string {
	weights, key := asciiWeights(), make([]byte, 0, 2*len(s))
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return computeCollatorKey(&primaryCollators, s)
		}
		key = append(key, weights[s[i]]...)
	}
	return string(key)
}

var (
	fullCollators = sync.Pool{New: func() any { return collate.New(language.Und) }}
	// englishLocaleOrder is the order of a locale such as en_US. It rejects text on which C libraries differ.
	englishLocaleOrder = &value.Collation{IsRanked: true, OrderOnly: true, NullItemsLast: true, SortKey: func(s string) string {
		if strings.ContainsFunc(s, func(r rune) bool {
			return r != ' ' && !unicode.IsDigit(r) && (r > unicode.MaxLatin1 || !unicode.IsLetter(r))
		}) {
			abort.Throw(fmt.Errorf("ordering %q by the database's locale is not supported: "+
				"C libraries differ on punctuation and on other scripts", s))
		}
		return computeCollatorKey(&fullCollators, s)
	}}
	unknownLocaleOrder = &value.Collation{IsRanked: true, OrderOnly: true, NullItemsLast: true, SortKey: func(string) string {
		abort.Throw(errors.New("ordering text by the database's locale is not supported; the supported locales are C and en_US"))
		return ""
	}}
)
