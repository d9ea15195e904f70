package report_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/report"
)

const ordersScript = "CREATE TABLE orders (id INT, state TEXT); INSERT INTO orders VALUES (1, 'open'), (2, NULL), (3, 'void');\n"

func formatWhy(t *testing.T, query string, options report.WhyOptions) string {
	var text strings.Builder
	r := plantest.Must(why.Analyze(t.Context(), plantest.ParseQuery(t, dialect.Postgres, ordersScript+query)))
	report.NewTextWriter(&text, nil).WriteWhy(r, options)
	return text.String()
}

// assertInOrder fails t unless text contains substrings in their order.
func assertInOrder(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		plantest.AssertErrorContains(t, errors.New(text), substring)
		_, text, _ = strings.Cut(text, substring)
	}
}

func TestWhyPutsFindingsFirst(t *testing.T) {
	const query = "WITH kept AS (\n  SELECT * FROM orders\n  WHERE state <> 'void')\nSELECT id FROM kept"
	text := formatWhy(t, query, report.WhyOptions{})
	assertInOrder(t, text, "1. null-comparison: 1 row in CTE kept, line 4", "4 | WHERE state <> 'void')", "Fix:", "Rows in and out",
		"table  orders        3\n", "CTE    kept     3    1      -2  1. null-comparison\n")
	plantest.AssertEqual(t, strings.Contains(text, "Scan orders"), false)
	assertInOrder(t, formatWhy(t, query, report.WhyOptions{ShowOperators: true}), "Rows in and out of each operator", "Scan orders")
}

func TestWhyListsChangesWithoutFindings(t *testing.T) {
	text := formatWhy(t, "SELECT id FROM orders\nWHERE id > 1", report.WhyOptions{})
	assertInOrder(t, text, "No known cause was found", "Largest drops", "3    2  query  3     WHERE id > 1")
}

func TestWhyMakesNoClaimAboutUncountedStages(t *testing.T) {
	var text strings.Builder
	r := &why.Report{Stages: []why.Stage{{Name: "query", Kind: why.QueryStage, RowsIn: 1006}}}
	report.NewTextWriter(&text, nil).WriteWhy(r, report.WhyOptions{})
	assertInOrder(t, text.String(), "Some row counts are unknown", "query  query      unknown\n")
}

func TestWhyIsBounded(t *testing.T) {
	const branchCount = 60
	var ctes, selects []string
	for i := range branchCount {
		ctes = append(ctes, fmt.Sprintf("c%d AS (SELECT id FROM orders WHERE state <> '%s')", i, strings.Repeat("\t界", 100)))
		selects = append(selects, fmt.Sprintf("SELECT id FROM c%d", i))
	}
	query := "WITH " + strings.Join(ctes, ", ") + " " + strings.Join(selects, " UNION ALL ")
	lines := strings.Split(formatWhy(t, query, report.WhyOptions{}), "\n")
	for _, line := range lines {
		if width := utf8.RuneCountInString(line) + strings.Count(line, "界"); width > 160 {
			t.Errorf("line has width %d, expected at most 160: %s", width, line)
		}
	}
	if len(lines) > 120 {
		t.Errorf("report has %d lines, expected at most 120", len(lines))
	}
	assertInOrder(t, strings.Join(lines, "\n"), "57 more findings", "from table orders to the result", "--all lists the other")
	complete := formatWhy(t, query, report.WhyOptions{ShowAll: true})
	plantest.AssertEqual(t, []int{strings.Count(complete, "Fix:"), strings.Count(complete, "\n  CTE ")}, []int{branchCount, branchCount})
}
