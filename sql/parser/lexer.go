package parser

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken
	stringToken
	numberToken
	symbolToken
	hintToken
)

type token struct {
	// key is a word in upper case or a symbol, and empty for the other kinds.
	key string
	// text is a name, the contents of a string, or a number as written.
	text       string
	start, end int32
	// closeIndex is, for an opening bracket, the index of the matching closing bracket.
	closeIndex int32
	kind       tokenKind
}

type lexer struct {
	*dialect.Dialect
	src    string
	offset int
	tokens []token
	// delimiter ends a statement in place of a semicolon, unless it is empty.
	delimiter string
	// inVersionedComment is true between /*! and */. hasVersionedComments is true from the first such comment on.
	inVersionedComment, hasVersionedComments bool
}

var openingBrackets = map[string]string{")": "(", "]": "[", "}": "{"}

// scanStatement returns the tokens up to the next semicolon, which becomes an endToken. The next call reuses the slice.
func (l *lexer) scanStatement() []token {
	l.tokens = l.tokens[:0]
	var open []int
	for {
		l.skipSpaceAndComments()
		start := l.offset
		t := l.scanToken()
		t.start, t.end = int32(start), int32(l.offset)
		switch t.key {
		case "(", "[", "{":
			open = append(open, len(l.tokens))
			if len(open) > ast.MaxNesting {
				fail(start, "brackets are nested more than %d deep", ast.MaxNesting)
			}
		case ")", "]", "}":
			if len(open) == 0 || l.tokens[open[len(open)-1]].key != openingBrackets[t.key] {
				fail(start, "syntax error: unmatched closing delimiter %q", t.key)
			}
			l.tokens[open[len(open)-1]].closeIndex = int32(len(l.tokens))
			open = open[:len(open)-1]
		}
		l.tokens = append(l.tokens, t)
		if t.kind != endToken {
			continue
		}
		if len(open) > 0 {
			unclosed := l.tokens[open[len(open)-1]]
			fail(unclosed.start, "syntax error: unmatched opening delimiter %q", unclosed.key)
		}
		return l.tokens
	}
}

func (l *lexer) skipSpaceAndComments() {
	for {
		rest := strings.TrimLeftFunc(l.src[l.offset:], unicode.IsSpace)
		l.offset = len(l.src) - len(rest)
		dashes := strings.HasPrefix(rest, "--") && (!l.DashesNeedSpace || len(rest) == 2 || rest[2] <= ' ')
		switch {
		case dashes || l.HashComments && strings.HasPrefix(rest, "#"):
			line, _, _ := strings.Cut(rest, "\n")
			l.offset += len(line)
		case strings.HasPrefix(rest, "/*+") && len(l.tokens) > 0 && l.tokens[len(l.tokens)-1].key == "SELECT":
			return
		case strings.HasPrefix(rest, "/*"):
			if l.ExecutableComments && (strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*M!")) {
				l.enterVersionedComment()
			} else {
				l.skipBlockComment()
			}
		case l.inVersionedComment && strings.HasPrefix(rest, "*/"):
			l.offset, l.inVersionedComment = l.offset+2, false
		default:
			return
		}
	}
}

func (l *lexer) skipBlockComment() {
	start, depth := l.offset, 1
	for l.offset += 2; depth > 0; l.offset++ {
		switch rest := l.src[l.offset:]; {
		case rest == "":
			fail(start, "syntax error: unterminated comment")
		case strings.HasPrefix(rest, "*/"):
			depth, l.offset = depth-1, l.offset+1
		case l.NestedComments && strings.HasPrefix(rest, "/*"):
			depth, l.offset = depth+1, l.offset+1
		}
	}
}

var multiCharacterSymbols = []string{
	"<=>", "<=", ">=", "<>", "!=", "==", "||", "&&", "::", "<<", ">>", "//", "**", "->>", "->", "!~", "=>", ":=", "|>",
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (l *lexer) scanToken() token {
	rest := l.src[l.offset:]
	if rest == "" {
		return token{}
	}
	c := rest[0]
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case c == ';' && l.delimiter == "":
		l.offset++
		return token{}
	case c == ',' || c == '(' || c == ')':
		l.offset++
		return token{kind: symbolToken, key: rest[:1], text: rest[:1]}
	case strings.HasPrefix(rest, "/*"):
		l.skipBlockComment()
		return token{kind: hintToken, text: rest[3 : len(rest)-len(l.src[l.offset:])-2]}
	case strings.IndexByte(l.NameQuotes, c) >= 0:
		return token{kind: quotedToken, text: l.scanQuoted(dialect.NoEscapes, true)}
	case c == '\'' || c == '"':
		return token{kind: stringToken, text: l.scanQuoted(l.Escapes, !l.DoubledQuoteSplits)}
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]) && !l.followsQuotedName():
		return l.scanNumber()
	case c == '$' && l.DollarQuotes && l.peekDollarTag() != "":
		return l.scanDollarQuoted()
	case isWordRune(r):
		return l.scanWord()
	}
	symbol := rest[:size]
	for _, s := range multiCharacterSymbols {
		if s[0] == c && strings.HasPrefix(rest, s) {
			symbol = s
			break
		}
	}
	if l.UserOperators {
		symbol = cmp.Or(peekUserOperator(rest), symbol)
	}
	l.offset += len(symbol)
	return token{kind: symbolToken, key: symbol, text: symbol}
}

func (l *lexer) followsQuotedName() bool {
	if len(l.tokens) == 0 {
		return false
	}
	last := l.tokens[len(l.tokens)-1]
	return int(last.end) == l.offset && last.kind == quotedToken
}

func (l *lexer) scanWhile(predicate func(rune) bool) string {
	rest := l.src[l.offset:]
	run := rest[:len(rest)-len(strings.TrimLeftFunc(rest, predicate))]
	l.offset += len(run)
	return run
}

func (l *lexer) scanWord() token {
	word := l.scanWhile(isWordRune)
	key := strings.ToUpper(word)
	if key == "R" && l.RawStrings && (strings.HasPrefix(l.src[l.offset:], "'") || strings.HasPrefix(l.src[l.offset:], `"`)) {
		return token{kind: stringToken, text: l.scanQuoted(dialect.NoEscapes, false)}
	}
	if strings.HasPrefix(l.src[l.offset:], "'") {
		switch {
		case key == "E" && l.DollarQuotes:
			return token{kind: stringToken, text: l.scanQuoted(dialect.UnicodeEscapes, true)}
		case (key == "B" || key == "N") && !slices.Contains(l.StringPrefixes, key) || key[0] == '_' && !slices.Contains(l.StringPrefixes, "_"):
			fail(l.offset-len(word), "a string with the prefix %s is not supported", word)
		}
	}
	if l.FoldsNames {
		word = strings.ToLower(word)
	}
	return token{kind: wordToken, key: key, text: word}
}

func (l *lexer) scanNumber() token {
	start := l.offset
	digits := func(r rune) bool { return r >= '0' && r <= '9' }
	l.scanWhile(digits)
	if strings.HasPrefix(l.src[l.offset:], ".") {
		l.offset++
		l.scanWhile(digits)
	}
	if rest := l.src[l.offset:]; len(rest) > 2 && rest[0]|0x20 == 'e' && (rest[1] == '+' || rest[1] == '-') && isDigit(rest[2]) {
		l.offset += 2
	}
	l.scanWhile(isWordRune) // an exponent or a suffix
	return token{kind: numberToken, text: l.src[start:l.offset]}
}

func (l *lexer) peekDollarTag() string {
	rest := l.src[l.offset+1:]
	after := strings.TrimLeftFunc(rest, func(r rune) bool { return r != '$' && isWordRune(r) })
	if !strings.HasPrefix(after, "$") || isDigit(rest[0]) {
		return ""
	}
	return l.src[l.offset : len(l.src)-len(after)+1]
}

func (l *lexer) scanDollarQuoted() token {
	tag := l.peekDollarTag()
	text, _, closed := strings.Cut(l.src[l.offset+len(tag):], tag)
	if !closed {
		fail(l.offset, "syntax error: unterminated dollar-quoted string")
	}
	l.offset += len(text) + 2*len(tag)
	return token{kind: stringToken, text: text}
}

// scanQuoted decodes the quoted text at the current offset. If doubled is true, two closing quotes encode one.
func (l *lexer) scanQuoted(escapes dialect.Escapes, doubled bool) string {
	start, quote := l.offset, l.src[l.offset:l.offset+1]
	if quote == "[" {
		quote = "]"
	}
	stops := quote
	if escapes != dialect.NoEscapes {
		stops += `\`
	}
	var text strings.Builder
	for l.offset++; ; {
		n := strings.IndexAny(l.src[l.offset:], stops)
		if n < 0 || l.src[l.offset+n:] == `\` {
			fail(start, "syntax error: unterminated quoted text, expected a closing %s", quote)
		}
		piece, stop := l.src[l.offset:l.offset+n], l.src[l.offset+n]
		l.offset += n + 1
		switch {
		case stop == '\\':
			text.WriteString(piece)
			text.WriteString(l.scanEscape(escapes))
		case doubled && strings.HasPrefix(l.src[l.offset:], quote):
			text.WriteString(piece + quote)
			l.offset++
		case text.Len() == 0:
			return piece
		default:
			return text.String() + piece
		}
	}
}

var shortEscapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// scanEscape decodes the escape sequence after a backslash.
func (l *lexer) scanEscape(escapes dialect.Escapes) string {
	c := l.src[l.offset]
	if escapes == dialect.UnicodeEscapes {
		if r, ok := l.scanCodePoint(); ok {
			if utf16.IsSurrogate(r) && strings.HasPrefix(l.src[l.offset:], `\u`) {
				l.offset++
				low, _ := l.scanCodePoint()
				r = utf16.DecodeRune(r, low)
			}
			return string(r)
		}
		if l.DollarQuotes && c == 'f' {
			l.offset++
			return "\f"
		}
		if l.DollarQuotes && (isDigit(c) || strings.ContainsRune("uUvxZ%_", rune(c))) {
			fail(l.offset-1, `the escape sequence \%c is not supported`, c)
		}
	}
	l.offset++
	if s, ok := shortEscapes[c]; ok {
		return s
	}
	return l.src[l.offset-1 : l.offset]
}

func (l *lexer) scanCodePoint() (rune, bool) {
	rest := l.src[l.offset:]
	from, to, base := 1, 0, 16
	switch rest[0] {
	case 'u':
		to = 5
	case 'x':
		if l.DollarQuotes && len(rest) > 1 && rest[1] < '8' { // a higher byte is not a character
			to = 3
		}
	case 'U':
		to = 9
	case '0', '1':
		from, to, base = 0, 3, 8
	}
	if to == 0 || len(rest) < to {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[from:to], base, 31)
	if err == nil {
		l.offset += to
	}
	return rune(n), err == nil
}
