package parser

import (
	"strings"
	"testing"
)

func TestFindConjuncts(t *testing.T) {
	for text, expected := range map[string]string{
		"WHERE a = 1 AND /* c */ b\n< 2 GROUP BY a":                   "a = 1|b < 2",
		"WHERE (a AND (b OR c)) AND left(s, 1) = t.order) x":          "a|b OR c|left(s, 1) = t.order",
		"WHERE a AND b OR c":                                          "a AND b OR c",
		"HAVING a BETWEEN 1 AND 2 AND b NOT BETWEEN 1 AND 2; SELECT":  "*a BETWEEN 1 AND 2|b NOT BETWEEN 1 AND 2",
		"LEFT JOIN (SELECT 1 FROM a JOIN b ON c) t ON x AND y JOIN u": "x|y",
		"CASE WHEN a AND b THEN c END AND (SELECT a AND b)":           "CASE WHEN a AND b THEN c END|(SELECT a AND b)",
		"JOIN t USING (a) JOIN u ON b":                                "",
		", t WHERE a":                                                 "",
		"WHERE a = 'unterminated":                                     "",
	} {
		var actual []string
		for _, conjunct := range FindConjuncts(findDialect(t, "postgres"), text, 0) {
			if conjunct.IsBetween {
				conjunct.Text = "*" + conjunct.Text
			}
			actual = append(actual, conjunct.Text)
		}
		if strings.Join(actual, "|") != expected {
			t.Errorf("%s: conjuncts are %q, expected %q", text, actual, expected)
		}
	}
}
