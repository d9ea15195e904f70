package why

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/parser"
)

// Location is a span of SQL text. Line is 0 if the position is unknown.
type Location struct {
	// Position is the start of the span. Its Source has the name and the text of the script, view or model, and may be nil.
	logical.Position
	// EndLine and EndColumn are the position after the span. Columns count runes from 1.
	EndLine, EndColumn int32
	// SourceLine is the text of the line at Position.
	SourceLine string
}

// GetSourceName returns the name of the script, view or model that contains l, or "" if it is unknown.
func (l Location) GetSourceName() string {
	if l.Source == nil {
		return ""
	}
	return l.Source.Name
}

// lineIndex caches the byte offsets of the lines of each source text.
type lineIndex map[*logical.SourceText][]int

// findLine returns the text and the byte offset of the line at position. ok is false if the source does not have it.
func (index lineIndex) findLine(position logical.Position) (line string, offset int, ok bool) {
	source := position.Source
	if source == nil {
		return "", 0, false
	}
	if index[source] == nil {
		starts := []int{0}
		for line := range strings.Lines(source.Text) {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
		index[source] = starts
	}
	starts, i := index[source], int(position.Line)-source.LinesBefore-1
	if i < 0 || i >= len(starts)-1 {
		return "", 0, false
	}
	return source.Text[starts[i]:starts[i+1]], starts[i], true
}

// newLocation returns the span from position to the end of its line.
func (index lineIndex) newLocation(position logical.Position) Location {
	line, _, _ := index.findLine(position)
	line = strings.TrimRight(line, " \t\r\n")
	return Location{position, position.Line, max(position.Column, int32(utf8.RuneCountInString(line))+1), line}
}

// advancePosition returns the position after text, which starts at position.
func advancePosition(position logical.Position, text string) logical.Position {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		position.Line, position.Column, text = position.Line+int32(strings.Count(text, "\n")), 1, text[i+1:]
	}
	position.Column += int32(utf8.RuneCountInString(text))
	return position
}

// sourceMap finds the SQL of the conjuncts of filters and joins. Reordering moves conjuncts to other operators.
type sourceMap struct {
	lineIndex
	dialect *dialect.Dialect
	// clauses maps each conjunct to the operator of the original plan that has it.
	clauses map[logical.Expr]logical.Plan
}

func newSourceMap(q *logical.Query) *sourceMap {
	m := &sourceMap{lineIndex{}, q.Dialect, map[logical.Expr]logical.Plan{}}
	logical.Visitor{OnPlan: func(p logical.Plan) {
		for _, term := range listTerms(p) {
			m.clauses[getTermKey(term)] = p
		}
	}}.VisitGraph(q.Plan)
	return m
}

// getTermKey returns an expression that identifies term after the views in its subquery have been rewritten.
func getTermKey(term logical.Expr) logical.Expr {
	if operands := getNotInOperands(term); len(operands) > 0 && logical.HasSubquery(term) {
		return operands[0]
	}
	return term
}

// listTerms returns the conjuncts of p if it is a filter or a join.
func listTerms(p logical.Plan) []logical.Expr {
	switch p := p.(type) {
	case *logical.Filter:
		return logical.Conjuncts(p.Cond)
	case *logical.Join:
		return logical.Conjuncts(p.Cond)
	default:
		return nil
	}
}

// findTerm returns the span and the source text of term. text is empty if only its clause is known, and the Location is zero
// if not even that.
func (m *sourceMap) findTerm(term logical.Expr) (span Location, text string) {
	clause := m.clauses[getTermKey(term)]
	if clause == nil {
		return Location{}, ""
	}
	position, terms := clause.Pos(), listTerms(clause)
	line, offset, ok := m.findLine(position)
	if !ok {
		return m.newLocation(position), ""
	}
	for range position.Column - 1 {
		_, size := utf8.DecodeRuneInString(line)
		line, offset = line[size:], offset+size
	}
	var sources []parser.Conjunct
	for _, conjunct := range parser.FindConjuncts(m.dialect, position.Source.Text, offset) {
		sources = append(sources, conjunct)
		if conjunct.IsBetween {
			sources = append(sources, conjunct)
		}
	}
	for i, candidate := range terms {
		if len(sources) == len(terms) && getTermKey(candidate) == getTermKey(term) {
			span = m.newLocation(advancePosition(position, position.Source.Text[offset:sources[i].Start]))
			end := advancePosition(position, position.Source.Text[offset:sources[i].End])
			span.EndLine, span.EndColumn = end.Line, end.Column
			return span, sources[i].Text
		}
	}
	return m.newLocation(position), ""
}

// locate returns the span of term, or of operator if term is nil or has no source.
func (m *sourceMap) locate(operator logical.Plan, term logical.Expr) Location {
	if span, _ := m.findTerm(term); span.Line != 0 {
		return span
	}
	return m.newLocation(operator.Pos())
}

// formatTerm returns term as the user wrote it, if possible.
func (m *sourceMap) formatTerm(term logical.Expr) string {
	if _, text := m.findTerm(term); text != "" {
		return truncateText(text)
	}
	return m.formatSQL(term)
}

// formatSQL is formatExprs with the dialect's names of types and functions.
func (m *sourceMap) formatSQL(exprs ...logical.Expr) string {
	var spell func(logical.Expr) logical.Expr
	spell = func(e logical.Expr) logical.Expr {
		var text string
		switch e := logical.MapExpr(logical.StripImplicitCasts(e), nil, spell).(type) {
		case *logical.Cast:
			if e.Mode != logical.Explicit {
				return e
			}
			text = "CAST(" + logical.ExprString(e.Arg) + " AS " + m.dialect.CastName(e.To) + ")"
		case *logical.Call:
			var args []string
			for _, arg := range e.Args {
				args = append(args, logical.ExprString(arg))
			}
			var err error
			text, err = fn.FormatCall(m.dialect, e, args)
			if err != nil || e.Fn.Traits().Infix {
				return e
			}
		default:
			return e
		}
		return &logical.Column{Name: text, DataType: e.Type()}
	}
	spelled := make([]logical.Expr, len(exprs))
	for i, e := range exprs {
		spelled[i] = spell(e)
	}
	return formatExprs(spelled...)
}

// formatExprs returns exprs without their implicit casts, in at most maxExprRunes.
func formatExprs(exprs ...logical.Expr) string {
	stripped := make([]logical.Expr, len(exprs))
	for i, e := range exprs {
		stripped[i] = stripImplicitCasts(e)
	}
	return truncateText((&logical.Formatter{Plain: true}).FormatExprs(stripped))
}

// maxExprRunes bounds the length of an expression in a message.
const maxExprRunes = 120

func truncateText(text string) string {
	if runes := []rune(text); len(runes) > maxExprRunes {
		return string(runes[:maxExprRunes-3]) + "..."
	}
	return text
}

// stripImplicitCasts returns e without any of the casts that are absent from its SQL.
func stripImplicitCasts(e logical.Expr) logical.Expr {
	return logical.MapExpr(logical.StripImplicitCasts(e), nil, stripImplicitCasts)
}

// joinTerms returns the conjunction of texts. The two terms of a BETWEEN have one text.
func joinTerms(texts []string) string {
	texts = slices.Compact(texts)
	for i, text := range texts {
		if len(texts) > 1 && strings.Contains(strings.ToUpper(text), " OR ") {
			texts[i] = "(" + text + ")"
		}
	}
	return truncateText(strings.Join(texts, " AND "))
}
