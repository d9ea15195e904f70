package parser

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/dialect"
)

// Conjunct is the source of one operand of the top-level AND of a condition.
type Conjunct struct {
	// Start and End are byte offsets.
	Start, End int
	// Text is the source on one line, without comments.
	Text string
	// IsBetween is true for x BETWEEN low AND high, which is analyzed as two comparisons.
	IsBetween bool
}

// conditionTerminators are the tokens that end a condition, unless they are qualified names or function names.
var conditionTerminators = newWordSet(`, ) WHERE GROUP HAVING QUALIFY WINDOW ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET FETCH UNION
	INTERSECT EXCEPT MINUS JOIN INNER LEFT RIGHT FULL CROSS NATURAL SEMI ANTI ASOF LATERAL ON USING`)

// FindConjuncts returns the conjuncts of the condition of the WHERE, HAVING or join clause that starts at offset in text. Any
// other token at offset is taken as the start of the condition. It returns nil if the clause has no condition.
func FindConjuncts(d *dialect.Dialect, text string, offset int) (conjuncts []Conjunct) {
	l := &lexer{Dialect: d, src: text, offset: offset}
	_ = abort.Try(func() { // text that d cannot tokenize has no conjuncts
		first := l.nextToken()
		switch {
		case first.key == "WHERE" || first.key == "HAVING":
		case conditionTerminators[first.key]:
			if !l.skipToOn(first) {
				return
			}
		default:
			l.offset = offset
		}
		tokens, _ := l.scanToTerminator()
		conjuncts = splitConjuncts(text, tokens)
	})
	return conjuncts
}

func (l *lexer) nextToken() token {
	l.skipSpaceAndComments()
	start := l.offset
	t := l.scanToken()
	t.start, t.end = int32(start), int32(l.offset)
	return t
}

// skipToOn advances past the ON of the join whose first token is current, and reports whether the join has one.
func (l *lexer) skipToOn(current token) bool {
	for current.key != "JOIN" {
		if current.kind != wordToken {
			return false
		}
		current = l.nextToken()
	}
	_, terminator := l.scanToTerminator()
	return terminator.key == "ON"
}

// scanToTerminator returns the tokens before the next conditionTerminator outside brackets, and that token.
func (l *lexer) scanToTerminator() (tokens []token, terminator token) {
	for depth := 0; ; {
		t := l.nextToken()
		isName := len(tokens) > 0 && tokens[len(tokens)-1].key == "." ||
			(t.key == "LEFT" || t.key == "RIGHT") && strings.HasPrefix(l.src[l.offset:], "(")
		if t.kind == endToken || depth == 0 && conditionTerminators[t.key] && !isName {
			return tokens, t
		}
		depth += getDepthChange(t)
		tokens = append(tokens, t)
	}
}

func getDepthChange(t token) int {
	switch t.key {
	case "(", "[", "{", "CASE":
		return 1
	case ")", "]", "}", "END":
		return -1
	default:
		return 0
	}
}

// findTopLevelTokens returns the indexes of the tokens that are outside brackets and CASE, including the opening ones.
func findTopLevelTokens(tokens []token) (indexes []int) {
	depth := 0
	for i, t := range tokens {
		if depth == 0 {
			indexes = append(indexes, i)
		}
		depth += getDepthChange(t)
	}
	return indexes
}

func splitConjuncts(text string, tokens []token) (conjuncts []Conjunct) {
	topLevel := findTopLevelTokens(tokens)
	switch {
	case len(tokens) == 0:
		return nil
	case slices.ContainsFunc(topLevel, func(i int) bool { return tokens[i].key == "OR" }):
		return []Conjunct{newConjunct(text, tokens)}
	case len(topLevel) == 1 && len(tokens) > 2 && tokens[0].key == "(" && !queryStarts[tokens[1].key]:
		return splitConjuncts(text, tokens[1:len(tokens)-1])
	}
	start, isInBetween, hasBetween := 0, false, false
	for _, i := range topLevel {
		switch {
		case tokens[i].key == "BETWEEN":
			isInBetween, hasBetween = true, i > 0 && tokens[i-1].key != "NOT" && tokens[0].key != "NOT"
		case tokens[i].key == "AND" && isInBetween:
			isInBetween = false
		case tokens[i].key == "AND":
			conjuncts, start = append(conjuncts, splitConjuncts(text, tokens[start:i])...), i+1
		}
	}
	if start > 0 {
		return append(conjuncts, splitConjuncts(text, tokens[start:])...)
	}
	conjunct := newConjunct(text, tokens)
	conjunct.IsBetween = hasBetween
	return []Conjunct{conjunct}
}

func newConjunct(text string, tokens []token) Conjunct {
	var line strings.Builder
	for i, t := range tokens {
		if i > 0 && t.start > tokens[i-1].end && tokens[i-1].key != "(" && t.key != ")" {
			line.WriteByte(' ')
		}
		line.WriteString(text[t.start:t.end])
	}
	return Conjunct{Start: int(tokens[0].start), End: int(tokens[len(tokens)-1].end), Text: line.String()}
}
