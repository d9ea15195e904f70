package frame

import (
	"fmt"
	"strings"
	"time"

	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// Over returns the text of a window function call, for Select or WithColumn.
func Over(call string, partitionBy []string, orderBy ...string) string {
	var clauses []string
	if len(partitionBy) > 0 {
		clauses = append(clauses, "PARTITION BY "+strings.Join(partitionBy, ", "))
	}
	if len(orderBy) > 0 {
		clauses = append(clauses, "ORDER BY "+strings.Join(orderBy, ", "))
	}
	return call + " OVER (" + strings.Join(clauses, " ") + ")"
}

// TimeWindow returns the expression for the windows that contain timeExpr. They have length size
// and start at each multiple of slide. The result column is named window.
func TimeWindow(timeExpr string, size, slide time.Duration) string {
	return fmt.Sprintf("window(%s, '%d microseconds', '%d microseconds')", timeExpr, size.Microseconds(), slide.Microseconds())
}

// Name returns name as a quoted identifier, for use in an expression.
func (s *Session) Name(name string) string { return s.sql.Dialect().QuoteName(name) }

// Text returns text as a string literal, for use in an expression.
func (s *Session) Text(text string) string {
	return sql.FormatLiteral(s.sql.Dialect(), value.NewText(text), value.TextType)
}
