package fn

import (
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

type regexpFunc func(re *compiledRegexp, a []value.Value) value.Value

func init() {
	defineRegexp("rlike", listParams(text, text), boolean, func(re *compiledRegexp, a []value.Value) value.Value {
		return value.NewBool(re.MatchString(a[0].Text()))
	})
	defineRegexp("regexp_replace", listParams(text, text, text), text, func(re *compiledRegexp, a []value.Value) value.Value {
		return re.replaceMatches(a[0].Text(), a[2].Text(), true)
	})
	defineRegexpWithFlags("regexp_replace.flags", listParams(text, text, text, text), text, 3,
		func(re *compiledRegexp, a []value.Value) value.Value {
			return re.replaceMatches(a[0].Text(), a[2].Text(), len(a) > 3 && strings.Contains(a[3].Text(), "g"))
		}).withOptions(withOptionalParams(1))
	defineRegexp("regexp_extract", listParams(text, text, integer), text, newGroupExtractor(1)).withOptions(withOptionalParams(1))
	defineRegexp("regexp_extract.whole_match", listParams(text, text, integer), text, newGroupExtractor(0)).
		withOptions(withOptionalParams(1))
	defineRegexp("regexp_count", listParams(text, text), countType, func(re *compiledRegexp, a []value.Value) value.Value {
		re.requireNonEmptyMatches()
		return value.NewInt(int64(len(re.FindAllStringIndex(a[0].Text(), -1))))
	})
	defineRegexp("regexp_substr", listParams(text, text), text, func(re *compiledRegexp, a []value.Value) value.Value {
		if match := re.FindString(a[0].Text()); match != "" {
			return value.NewText(match)
		}
		return null
	}).traits.NullOnlyOnNullInput = false
	defineRegexp("split.regexp", listParams(text, text), value.ArrayType(text), func(re *compiledRegexp, a []value.Value) value.Value {
		if a[1].Text() != "" {
			re.requireNonEmptyMatches()
		}
		if a[0].Text() == "" {
			return newTextArray([]string{""})
		}
		return newTextArray(re.Split(a[0].Text(), -1))
	})
}

func newGroupExtractor(defaultGroup int64) regexpFunc {
	return func(re *compiledRegexp, a []value.Value) value.Value {
		group := append(a, value.NewInt(defaultGroup))[2].Int()
		match := re.FindStringSubmatch(a[0].Text())
		switch {
		case group < 0 || group > int64(re.NumSubexp()):
			return throwUnmodelled("extracting group %d of a pattern with %d groups", group, re.NumSubexp())
		case match == nil:
			return value.NewText("")
		default:
			return value.NewText(match[group])
		}
	}
}

// defineRegexp registers a function whose second argument is a regular expression.
func defineRegexp(id string, params []value.Type, returnType value.Type, f regexpFunc) *Scalar {
	return defineRegexpWithFlags(id, params, returnType, len(params), f)
}

// defineRegexpWithFlags is defineRegexp for a function that has option letters at flagsIndex.
func defineRegexpWithFlags(id string, params []value.Type, returnType value.Type, flagsIndex int, f regexpFunc) *Scalar {
	usesOtherSyntax := func(d *dialect.Dialect, _ []logical.Expr) bool { return d.RegexpSyntax != dialect.RE2Regexp }
	return defineScalar(id, params, returnType, nil).withOptions(markNullOnlyOnNullInput, withEnginePreferredIf(usesOtherSyntax)).
		withCompiler(func(s *callSite, args []Eval) Eval {
			var patterns patternCache[*compiledRegexp]
			return func(row, outer value.Row) value.Value {
				a := EvaluateInto(make(value.Row, len(args)), args, row, outer)
				if slices.ContainsFunc(a, value.Value.IsNull) {
					return null
				}
				key, flags := a[1].Text(), ""
				if flagsIndex < len(a) {
					flags = a[flagsIndex].Text()
					key += "\xff" + flags
				}
				re := patterns.getOrCompile(key, func() *compiledRegexp { return compileRegexp(s.Dialect, a[1].Text(), flags) })
				re.checkInput(a[0].Text())
				return f(re, a)
			}
		})
}

// replaceMatches replaces the first match in input, or every match if replacesAll is true.
func (re *compiledRegexp) replaceMatches(input, replacement string, replacesAll bool) value.Value {
	limit := 1
	if replacesAll {
		limit = -1
		re.requireNonEmptyMatches()
	}
	if re.hasAmbiguousMatches {
		throwUnmodelled("the extent of a match of the pattern %q", re)
	}
	template := re.translateReplacement(replacement)
	var out []byte
	end := 0
	for _, match := range re.FindAllStringSubmatchIndex(input, limit) {
		out = re.ExpandString(append(out, input[end:match[0]]...), template, input, match)
		end = match[1]
		checkValueSize(int64(len(out)))
	}
	return value.NewText(string(append(out, input[end:]...)))
}

var replacementToken = regexp.MustCompile(`(?s)[\\$](\d+|.?)`)

// translateReplacement converts a replacement with the engine's group references to a template for regexp.Expand.
func (re *compiledRegexp) translateReplacement(replacement string) string {
	if !strings.ContainsAny(replacement, `\$`) {
		return replacement
	}
	prefix := re.syntax.GroupReferencePrefix()
	return replacementToken.ReplaceAllStringFunc(replacement, func(token string) string {
		group := int(token[len(token)-1] - '0')
		switch {
		case token[0] == '$' && prefix != '$' && !strings.Contains(token, `\`):
			return strings.ReplaceAll(token, "$", "$$")
		case token == `\\`:
			return `\`
		case token == `\$` && prefix == '$':
			return "$$"
		case token == `\&` && re.syntax == dialect.POSIXRegexp, token[0] == prefix && token[1:] == "0" && re.syntax != dialect.POSIXRegexp:
			return "${0}"
		case token[0] == prefix && len(token) == 2 && group >= 1 && group <= min(re.NumSubexp(), 9):
			return "${" + token[1:] + "}"
		default:
			return throwUnmodelled("%q in the replacement %q", token, replacement).Text()
		}
	})
}
