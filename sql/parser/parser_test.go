package parser

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql/ast"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

const resultPrefix = "  => "

// findDialect returns the dialect for a label of the form name or name/sql_mode.
func findDialect(tb testing.TB, label string) *dialect.Dialect {
	tb.Helper()
	name, mode, hasMode := strings.Cut(label, "/")
	d, err := dialect.Named(name)
	if err == nil && hasMode {
		d, err = d.Set("sql_mode", mode)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

// testCase is a line "dialect: input" of a file in testdata, with the result line after it, if any.
type testCase struct {
	dialect         *dialect.Dialect
	input, expected string
	// line is the case's first line, and comments holds the blank and comment lines before it.
	line, comments string
}

func readCases(tb testing.TB, file string) (cases []testCase) {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		tb.Fatal(err)
	}
	comments := ""
	for line := range strings.Lines(string(data)) {
		text := strings.TrimRight(line, "\r\n")
		if expected, isResult := strings.CutPrefix(text, resultPrefix); isResult {
			cases[len(cases)-1].expected = expected
		} else if text == "" || text[0] == '#' {
			comments += line
		} else {
			label, input, _ := strings.Cut(text, ": ")
			cases = append(cases, testCase{dialect: findDialect(tb, label), input: input, line: text, comments: comments})
			comments = ""
		}
	}
	return cases
}

// checkCases compares the result of parse on each case in file with the expected one.
func checkCases[T any](t *testing.T, file string, parse func(*dialect.Dialect, string) (T, error)) {
	t.Helper()
	var updated strings.Builder
	for _, c := range readCases(t, file) {
		actual := formatResult(parse(c.dialect, c.input))
		updated.WriteString(c.comments + c.line + "\n" + resultPrefix + actual + "\n")
		if actual != c.expected && !*update {
			t.Errorf("%s\nactual:   %s\nexpected: %s", c.line, actual, c.expected)
		}
	}
	if *update {
		if err := os.WriteFile("testdata/"+file, []byte(updated.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func formatResult[T any](tree T, err error) string {
	if err == nil {
		return formatTree(tree)
	}
	if positioned, ok := errors.AsType[*ast.Error](err); ok {
		return fmt.Sprintf("error at %d: %v", positioned.Pos, err)
	}
	return "error without a position: " + err.Error()
}

func parseFirstStatement(d *dialect.Dialect, text string) (ast.Statement, error) {
	statement, _, err := NewReader(text).Next(d)
	return statement, err
}

func TestExpressions(t *testing.T) { checkCases(t, "expressions.txt", ParseExpr) }
func TestStatements(t *testing.T)  { checkCases(t, "statements.txt", parseFirstStatement) }

func TestFragments(t *testing.T) {
	d := findDialect(t, "spark")
	for _, c := range []struct{ actual, expected string }{
		{formatResult(ParseSelectItems(d, "a AS x, 1")), "[a AS x, 1]"},
		{formatResult(ParseSelectItems(d, "a FROM t")), "error at 2: syntax error: expected the end of the statement, found FROM"},
		{formatResult(ParseSortItems(d, "a DESC, b")), "[SortItem(a Desc), SortItem(b)]"},
		{formatResult(ParseType(d, "decimal(5, 2)")), "Type(decimal [5, 2])"},
		{formatResult(ParseExpr(d, "a; DROP TABLE t")), "error at 3: syntax error: expected the end of the text, found DROP"},
		{formatResult(ParseExpr(d, "'\uFFFD\xff'")), "error at 4: the text is not UTF-8: invalid byte 0xff"},
		{formatResult(ParseColumnDefinitions(d, "a INT")), "CreateTable(Columns=[ColumnDefinition(a Type(int) TypeText=INT)])"},
	} {
		if c.actual != c.expected {
			t.Errorf("actual:   %s\nexpected: %s", c.actual, c.expected)
		}
	}
}

func TestReaderContinuesAfterErrors(t *testing.T) {
	const script = "; -- comment\nSELECT 1 /* c */;; SELECT +; DROP t; WITH c AS (SELECT 1) DELETE t; BEGIN"
	expected := []string{"SELECT 1|true|false", "|true|true", "|false|true", "|false|true", "BEGIN|false|false"}
	for _, d := range dialect.All() {
		var actual []string
		for reader := NewReader(script); ; {
			statement, text, err := reader.Next(d)
			if statement == nil && err == nil {
				break
			}
			actual = append(actual, fmt.Sprintf("%s|%t|%t", text, reader.AtQuery, err != nil))
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("%s: text|AtQuery|failed is %q, expected %q", d.Name, actual, expected)
		}
	}
}

func TestExpressionPositions(t *testing.T) {
	for input, expected := range map[string]string{
		"a + b": "+ b", "'é' NOT IN (1)": "NOT IN (1)", "(a) IS NULL": "IS NULL", "(a = 1) OR b": "= 1) OR b", "NOT a": "a",
		"/* c */ f(a)": "f(a)", "a::int": "::int", " -1": "-1", " CASE WHEN a THEN b END": "CASE WHEN a THEN b END",
	} {
		expr, err := ParseExpr(findDialect(t, "postgres"), input)
		if err != nil {
			t.Fatal(err)
		}
		if actual := input[expr.Position():]; actual != expected {
			t.Errorf("%s: position is at %q, expected at %q", input, actual, expected)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		limit int
		// The statement is prefix, opener repeated, middle, and closer repeated.
		prefix, opener, middle, closer string
	}{
		{ast.MaxNesting, "SELECT ", "(", "1", ")"},
		{ast.MaxNesting, "SELECT ", "CASE WHEN 1 THEN ", "1", " END"},
		{ast.MaxNesting, "SELECT a::", "array<", "int", ">"},
		{ast.MaxDepth, "SELECT ", "1 + ", "1", ""},
		{ast.MaxDepth, "SELECT ", "NOT ", "a", ""},
		{ast.MaxDepth, "SELECT ", "~ ", "a", ""},
		{ast.MaxDepth, "SELECT ", "a BETWEEN ", "a", " AND a"},
		{ast.MaxTerms - 1, "SELECT ", "a OR ", "a", ""},
		{ast.MaxTables - 1, "SELECT 1 FROM ", "t,", "t", ""},
		{ast.MaxTables - 1, "SELECT 1 FROM ", "t JOIN ", "t", ""},
		{ast.MaxTables - 1, "", "TABLE t UNION ", "TABLE t", ""},
	} {
		if testing.Short() && c.limit > ast.MaxDepth {
			continue
		}
		for _, label := range []string{"mysql", "spark"} {
			for _, count := range []int{c.limit, c.limit + 1} {
				text := c.prefix + strings.Repeat(c.opener, count) + c.middle + strings.Repeat(c.closer, count)
				_, err := parseFirstStatement(findDialect(t, label), text)
				exceeds := err != nil && strings.Contains(err.Error(), "more than")
				if exceeds != (count > c.limit) || !exceeds && err != nil {
					t.Errorf("%s: %q repeated %d times, with limit %d: error is %v", label, c.opener, count, c.limit, err)
				}
			}
		}
	}
}

func TestTokenClassification(t *testing.T) {
	for _, c := range []struct {
		dialect, text          string
		malformed, singleQuery bool
	}{
		{"postgres", "SELECT a FROM t;", false, true},
		{"postgres", "SELECT (1", true, false},
		{"postgres", "", false, false},
		{"postgres", "SELEC 1", true, false},
		{"postgres", "VACUUM t", false, false},
		{"postgres", "SELECT 1 +", true, true},
		{"duckdb", "SELECT 1 LIMIT 10%", false, true},
		{"mysql", "SELECT a FROM t WHERE", true, true},
		{"spark", "SELECT a FROM t WHERE", false, true},
		{"postgres", "SELECT 1 and", false, true},
		{"postgres", "SELECT 1; SELECT 2", false, false},
		{"postgres", "SELECT 1 INTO t", false, false},
	} {
		d := findDialect(t, c.dialect)
		malformed, singleQuery := IsMalformed(d, c.text), IsSingleQuery(d, c.text)
		if malformed != c.malformed || singleQuery != c.singleQuery {
			t.Errorf("%+v: IsMalformed is %t and IsSingleQuery is %t", c, malformed, singleQuery)
		}
	}
	d := findDialect(t, "spark")
	if !EqualTokens(d, "SELECT a+1", "SELECT a /* c */ + 1") || EqualTokens(d, "SELECT a", "SELECT 'a'") {
		t.Error("EqualTokens must ignore comments and white space, and nothing else")
	}
}

// parseWithRecursiveDescent parses the statement at tokens without TiDB.
func parseWithRecursiveDescent(tokens cursor) (statement ast.Statement, err error) {
	defer abort.Catch(&err)
	p := &parser{cursor: tokens}
	statement = p.parseStatement()
	p.expectEnd()
	return statement, nil
}

func scanFirstStatement(d *dialect.Dialect, text string) (tokens cursor, err error) {
	defer abort.Catch(&err)
	return NewReader(text).scanStatement(d), nil
}

// FuzzRecursiveDescent checks that any text gives a tree, or an error with a position inside the text.
func FuzzRecursiveDescent(f *testing.F) {
	for _, c := range readCases(f, "statements.txt") {
		f.Add(c.input)
	}
	for _, c := range readCases(f, "expressions.txt") {
		f.Add("SELECT " + c.input)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range dialect.All() {
			tokens, err := scanFirstStatement(d, text)
			if err == nil {
				_, err = parseWithRecursiveDescent(tokens)
			}
			positioned, ok := errors.AsType[*ast.Error](err)
			if err != nil && (!ok || positioned.Pos < 0 || int(positioned.Pos) > len(text)) {
				t.Errorf("%s: %q: error has no valid position: %v", d.Name, text, err)
			}
		}
	})
}

func BenchmarkLongInsert(b *testing.B) {
	text := "INSERT INTO t VALUES " + strings.Repeat("(12345, -1.5, 'text', NULL), ", 10_000) + "(1, 2, 'x', NULL)"
	d := findDialect(b, "mysql")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := parseFirstStatement(d, text); err != nil {
			b.Fatal(err)
		}
	}
}
