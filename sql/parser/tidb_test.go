package parser

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/planlab/planlab/logical/dialect"
)

var sqlModeLabels = []string{"mysql", "mysql/ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES"}

// compareParsers returns the error of the TiDB path on text. If there is none, it checks that the
// recursive-descent parser builds the same tree, positions included.
func compareParsers(t *testing.T, d *dialect.Dialect, text string) error {
	t.Helper()
	tokens, err := scanFirstStatement(d, text)
	if err != nil {
		return err
	}
	actual, err := parseWithTiDB(tokens)
	if err != nil {
		return err
	}
	expected, err := parseWithRecursiveDescent(tokens)
	if err != nil {
		t.Errorf("%q: only TiDB accepts it: %v", text, err)
	} else if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%q: trees differ (-recursive descent +TiDB):\n%s", text, cmp.Diff(expected, actual))
	}
	return nil
}

func TestTiDBParsesOrdinaryStatements(t *testing.T) {
	for _, c := range readCases(t, "tidb.txt") {
		if err := compareParsers(t, c.dialect, c.input); err != nil {
			t.Errorf("%s: %v", c.line, err)
		}
	}
}

func TestTiDBMisreadingsFallBack(t *testing.T) {
	for _, c := range readCases(t, "tidb_fallback.txt") {
		if compareParsers(t, c.dialect, c.input) == nil {
			t.Errorf("%s: TiDB's tree was accepted", c.line)
		}
	}
	checkCases(t, "tidb_fallback.txt", parseFirstStatement)
}

// productions is a grammar of MySQL queries. The first alternative of each nonterminal is not recursive.
var productions = map[string][]string{
	"$query": {
		"$select", "$select", "$select ORDER BY $expr DESC , 1 LIMIT 2", "$term $setop $term", "$term $setop $term $setop $term LIMIT 1 , 2",
		"WITH c AS ( $query ) $term", "( $query ) ORDER BY $expr", "( $query )",
	},
	"$term":   {"$select", "( $query )"},
	"$setop":  {"UNION", "UNION ALL", "INTERSECT", "EXCEPT"},
	"$select": {"SELECT $expr", "SELECT * FROM $from", "SELECT $expr x FROM $from WHERE $expr", "SELECT DISTINCT a FROM t GROUP BY $expr"},
	"$from": {
		"t", "u AS v", "$from , $from", "$from $join $from ON $expr", "$from $join $from USING ( a )", "$from JOIN $from",
		"$from NATURAL JOIN $from", "( $from )", "( $query ) d",
	},
	"$join": {"JOIN", "LEFT JOIN", "RIGHT OUTER JOIN", "CROSS JOIN", "STRAIGHT_JOIN"},
	"$expr": {
		"$leaf", "$leaf", "$expr $op $expr", "$expr $op $expr", "$expr $op $expr", "$prefix $expr", "( $expr )", "$expr IS NOT NULL",
		"$expr IN ( $expr , 1 )", "$expr NOT IN ( $query )", "$expr BETWEEN $expr AND $expr", "EXISTS ( $query )", "( $query )",
		"$function ( $expr , $expr )", "CASE WHEN $expr THEN $expr END", "$expr + INTERVAL $expr DAY", "sum( $expr ) OVER ( ORDER BY $expr )",
		"$expr > ALL ( $query )",
	},
	"$function": {"mod", "concat", "coalesce", "substring", "adddate"},
	"$leaf":     {"a", "t.b", "`c d`", "1", "2.5", `'é\\n'`, `"q"`, "NULL", "TRUE", "count(*)"},
	"$prefix":   {"-", "+", "~", "!", "NOT"},
	"$op":       {"+", "-", "*", "/", "%", "DIV", "^", "&", "|", "<<", "||", "=", "<", "<=>", "AND", "OR", "XOR", "LIKE", "NOT REGEXP"},
}

// expandSymbol returns random text for symbol. Nonterminals past maxDepth take their first alternative.
func expandSymbol(random *rand.Rand, symbol string, maxDepth int) string {
	alternatives, isNonterminal := productions[symbol]
	if !isNonterminal {
		return symbol
	}
	alternative := alternatives[random.IntN(len(alternatives))]
	if maxDepth <= 0 && strings.Contains(alternative, "$") {
		alternative = alternatives[0]
	}
	symbols := strings.Fields(alternative)
	for i, child := range symbols {
		symbols[i] = expandSymbol(random, child, maxDepth-1)
	}
	return strings.Join(symbols, " ")
}

func TestParsersAgreeOnGeneratedQueries(t *testing.T) {
	queryCount := 5000
	if testing.Short() {
		queryCount = 300
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, label := range sqlModeLabels {
		d, convertedCount := findDialect(t, label), 0
		for i := range queryCount {
			if compareParsers(t, d, expandSymbol(random, "$query", 3+i%4)) == nil {
				convertedCount++
			}
		}
		t.Logf("%s: TiDB parsed %d of %d queries", label, convertedCount, queryCount)
		if convertedCount < queryCount/2 {
			t.Errorf("%s: expected TiDB to parse at least half of the queries", label)
		}
	}
}

// FuzzTiDB checks that every tree converted from TiDB equals that of the recursive-descent parser.
func FuzzTiDB(f *testing.F) {
	for _, c := range append(readCases(f, "tidb.txt"), readCases(f, "tidb_fallback.txt")...) {
		f.Add(c.input)
	}
	dialects := []*dialect.Dialect{findDialect(f, sqlModeLabels[0]), findDialect(f, sqlModeLabels[1])}
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range dialects {
			_ = compareParsers(t, d, text) // an error only means that the recursive-descent parser takes over
		}
	})
}
