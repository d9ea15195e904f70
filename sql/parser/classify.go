package parser

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/dialect"
)

var (
	// statementKeywords holds the words that begin a statement in any dialect, supported by planlab or not.
	statementKeywords = newWordSet(`ABORT ADD ALTER ANALYSE ANALYZE ATTACH BACKUP BEGIN BINLOG CACHE CALL CASE CHANGE CHECK CHECKPOINT
		CHECKSUM CLEAR CLONE CLOSE CLUSTER COMMENT COMMIT COPY CREATE DEALLOCATE DECLARE DELETE DESC DESCRIBE DETACH DFS DISCARD DO DROP END
		EXECUTE EXPLAIN EXPORT FETCH FLUSH FOR FORCE FROM GET GRANT HANDLER HELP IF IMPORT INSERT INSTALL KILL LIST LISTEN LOAD LOCK LOOP MAP
		MERGE MOVE MSCK NOTIFY OPEN OPTIMIZE PIVOT PIVOT_LONGER PIVOT_WIDER PRAGMA PREPARE PURGE REASSIGN REDUCE REFRESH REINDEX RELEASE
		RENAME REPAIR REPEAT REPLACE RESET RESIGNAL RESTART REVOKE ROLLBACK SAVEPOINT SECURITY SELECT SET SHOW SHUTDOWN SIGNAL START STOP
		SUMMARIZE TABLE TRUNCATE UNCACHE UNINSTALL UNLISTEN UNLOCK UNPIVOT UPDATE USE VACUUM VALUES WHILE WITH XA`)
	binaryOperators = newWordSet("+ - / % = <> != < <= >= || ::")
	// clauseKeywords need an operand after them, where they are reserved.
	clauseKeywords = newWordSet("FROM WHERE HAVING JOIN AND OR")
	writeKeywords  = newWordSet("INSERT UPDATE DELETE MERGE INTO")
)

// tokenize returns the tokens of text, with an endToken after each statement.
func tokenize(d *dialect.Dialect, text string) (tokens []token, err error) {
	defer abort.Catch(&err)
	for l := (&lexer{Dialect: d, src: text}); l.offset < len(text); {
		if statement := l.scanStatement(); len(statement) > 1 {
			tokens = append(tokens, statement...)
		}
	}
	return tokens, nil
}

// IsMalformed reports whether the tokens of text alone show that the engine can't parse it. It is
// false for anything that might be syntax which planlab lacks.
func IsMalformed(d *dialect.Dialect, text string) bool {
	tokens, err := tokenize(d, text)
	if err != nil {
		return strings.HasPrefix(err.Error(), "syntax error") // an unbalanced delimiter
	}
	if len(tokens) == 0 {
		return false
	}
	if first := tokens[0]; first.kind == wordToken && !statementKeywords[first.key] && tokens[1].key != ":" {
		return true
	}
	if !queryStarts[tokens[0].key] {
		return false
	}
	for i := 1; i+1 < len(tokens); i++ {
		current, next := tokens[i].key, tokens[i+1]
		atEnd := next.kind == endToken || next.key == ")"
		isName := tokens[i-1].key == "." || tokens[i-1].key == "AS"
		// DuckDB has postfix operators, and LIMIT 10%.
		if binaryOperators[current] && atEnd && !d.PostfixOperators {
			return true
		}
		// PostgreSQL allows AND and OR as column labels without AS.
		isLabel := d.BareKeywordLabels && (current == "AND" || current == "OR" || current == "JOIN")
		if !d.NonReservedKeywords && clauseKeywords[current] && !isName && !isLabel && (atEnd || clauseKeywords[next.key]) {
			return true
		}
	}
	return false
}

// IsSingleQuery reports whether text is one statement that begins as a query does and has no keyword that writes.
func IsSingleQuery(d *dialect.Dialect, text string) bool {
	tokens, err := tokenize(d, text)
	return err == nil && len(tokens) > 0 && queryStarts[tokens[0].key] &&
		!strings.Contains(strings.TrimRight(text, "; \t\n"), ";") &&
		!slices.ContainsFunc(tokens, func(t token) bool { return writeKeywords[t.key] })
}

// EqualTokens reports whether two texts differ only in comments and in the white space between tokens.
func EqualTokens(d *dialect.Dialect, a, b string) bool {
	x, errX := tokenize(d, a)
	y, errY := tokenize(d, b)
	return errX == nil && errY == nil && slices.EqualFunc(x, y, func(s, t token) bool { return s.kind == t.kind && s.text == t.text })
}
