package dialect

import "strings"

// Escapes selects the backslash escapes of string literals.
type Escapes uint8

// The kinds of escape.
const (
	NoEscapes Escapes = iota
	// ShortEscapes are single-character escapes such as \n and \t. Any other escaped character is literal.
	ShortEscapes
	// UnicodeEscapes add \u0041, \U0001F600 and \101.
	UnicodeEscapes
)

// Syntax holds the lexical rules and the operator precedence.
type Syntax struct {
	// NameQuotes are the characters that open a quoted name. The printer uses the first.
	NameQuotes string
	Escapes    Escapes
	// HashComments starts a comment at #. DashesNeedSpace starts one at -- only before whitespace.
	HashComments, DashesNeedSpace, NestedComments bool
	// ExecutableComments is true if the engine executes /*! ... */, which planlab rejects.
	ExecutableComments bool
	// DollarQuotes allows $$text$$ and E'text'.
	DollarQuotes bool
	// NumberSuffixes allows 1L, 1S, 1Y, 1F, 1D and 1BD.
	NumberSuffixes bool
	// ConcatenatesAdjacentStrings parses 'a' 'b' as 'ab'. DoubledQuoteSplits parses 'a''b' as 'ab' too.
	ConcatenatesAdjacentStrings, DoubledQuoteSplits bool
	// ExponentIsExact parses 1e3 as a decimal. FractionIsFloat parses 1.5 as a double.
	ExponentIsExact, FractionIsFloat bool
	// CommaIsJoin gives a comma in FROM the precedence of JOIN.
	CommaIsJoin bool
	// FlatSetOps gives INTERSECT the precedence of UNION.
	FlatSetOps bool
	// PipesAreOr parses || as OR.
	PipesAreOr bool
	// NegativeLimitIsNone treats LIMIT -1 as no limit.
	NegativeLimitIsNone bool
	// Precedence maps each infix operator of the dialect to its precedence, which is above that of NOT.
	Precedence map[string]int
}

// rankOperators assigns one precedence to the operators in each of lines, lowest first.
// IS, IN, BETWEEN and LIKE include their variants, and "sign" denotes the prefix operators.
func rankOperators(lines ...string) map[string]int {
	precedence := map[string]int{}
	for i, line := range lines {
		for _, op := range strings.Fields(line) {
			precedence[op] = i + 1
		}
	}
	return precedence
}
