package fn

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planlab/planlab/logical/dialect"
)

// compiledRegexp is an engine's pattern compiled by RE2, with the inputs on which both are known to agree.
type compiledRegexp struct {
	*regexp.Regexp
	syntax dialect.RegexpSyntax
	// needsASCIIInput is true if the pattern has a character class or an option whose meaning beyond ASCII depends on the engine.
	needsASCIIInput bool
	// needsSingleLineInput is true if the pattern has . or $, which engines match differently at a line terminator.
	needsSingleLineInput bool
	// hasAmbiguousMatches is true if POSIX's longest match may differ from RE2's first match.
	hasAmbiguousMatches bool
	mayMatchEmpty       bool
}

var (
	// portablePattern matches the syntax that has one meaning in RE2, Java, Perl and POSIX: common escapes,
	// bounds, and bracket expressions without nested sets.
	portablePattern = regexp.MustCompile(`^(\\[dDsSwWbBtnr[:punct:] ]|\{\d+(,\d*)?\}|` +
		`\[\^?(\\[dswtnr[:punct:]]|\[:[a-z]+:\]|[^\\\[\]])+\]|[^\\\[{])*$`)
	characterClass = regexp.MustCompile(`\\[dDsSwWbB]|\[:|\(\?i`)
	optionGroup    = regexp.MustCompile(`.\(\?[^:]|^\(\?[^:i]`)
	wordBoundary   = regexp.MustCompile(`\\[bB]`)
)

const (
	lineTerminators = "\n\v\f\r\u0085\u2028\u2029"
	// rareSpaces are the ASCII characters that \s matches in only some engines.
	rareSpaces = "\v\x1c\x1d\x1e\x1f"
)

// isPortablePattern reports whether pattern has the same meaning in RE2 as in the engine's syntax s.
func isPortablePattern(s dialect.RegexpSyntax, pattern string) bool {
	switch {
	case s == dialect.RE2Regexp:
		return true
	case !portablePattern.MatchString(pattern) || optionGroup.MatchString(pattern) || strings.Contains(pattern, "&&"):
		return false
	case s == dialect.JavaRegexp:
		return !strings.Contains(pattern, "[:")
	default: // in POSIX, \b is a backspace
		return s != dialect.POSIXRegexp || !wordBoundary.MatchString(pattern)
	}
}

// compileRegexp compiles pattern with the option letters in flags. It aborts if RE2 may interpret them differently from d's engine.
func compileRegexp(d *dialect.Dialect, pattern, flags string) *compiledRegexp {
	if strings.Trim(flags, "gi") != "" || !isPortablePattern(d.RegexpSyntax, pattern) {
		throwUnmodelled("the pattern %q with the flags %q in the %s dialect", pattern, flags, d.Name)
	}
	if strings.Contains(flags, "i") || d.Collation.SortKey != nil && d.Collation.IsNondeterministic() {
		pattern = "(?i)" + pattern
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		throwUnmodelled("the pattern %q (%v)", pattern, err)
	}
	re := &compiledRegexp{Regexp: regexp.MustCompile(pattern), syntax: d.RegexpSyntax, mayMatchEmpty: mayMatchEmpty(tree)}
	if d.RegexpSyntax != dialect.RE2Regexp {
		re.needsASCIIInput = characterClass.MatchString(pattern)
		re.needsSingleLineInput = strings.ContainsAny(pattern, ".$")
		re.hasAmbiguousMatches = d.RegexpSyntax == dialect.POSIXRegexp && hasAlternatives(tree)
	}
	return re
}

// mayMatchEmpty reports whether tree can match zero characters in some context.
func mayMatchEmpty(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpAlternate:
		return slices.ContainsFunc(tree.Sub, mayMatchEmpty)
	case syntax.OpRepeat:
		return tree.Min == 0 || mayMatchEmpty(tree.Sub[0])
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !mayMatchEmpty(sub) })
	default:
		return true
	}
}

// hasAlternatives reports whether tree has an alternation, a non-greedy quantifier, or a quantified group.
func hasAlternatives(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpAlternate:
		return true
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		return tree.Flags&syntax.NonGreedy != 0 || len(tree.Sub[0].Sub) > 0 || len(tree.Sub[0].Rune) > 1 && tree.Sub[0].Op == syntax.OpLiteral
	default:
		return slices.ContainsFunc(tree.Sub, hasAlternatives)
	}
}

// checkInput aborts if the engine may match input differently.
func (re *compiledRegexp) checkInput(input string) {
	if re.needsASCIIInput && (!isASCII(input) || strings.ContainsAny(input, rareSpaces)) ||
		re.needsSingleLineInput && strings.ContainsAny(input, lineTerminators) {
		throwUnmodelled("matching the pattern %q against %.40q", re, input)
	}
}

// requireNonEmptyMatches aborts if the pattern can match the empty string, since engines then continue a search differently.
func (re *compiledRegexp) requireNonEmptyMatches() {
	if re.mayMatchEmpty && re.syntax != dialect.RE2Regexp {
		throwUnmodelled("repeated matching of the pattern %q, which matches the empty string,", re)
	}
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}
