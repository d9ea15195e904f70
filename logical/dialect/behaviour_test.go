package dialect_test

import (
	"strings"
	"testing"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

func lookUpDialect(t *testing.T, name string, release dialect.Release) *dialect.Dialect {
	t.Helper()
	d, err := dialect.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return d.ForRelease(release)
}

func applySetting(t *testing.T, d *dialect.Dialect, name, settingValue string) *dialect.Dialect {
	t.Helper()
	changed, err := d.Set(name, settingValue)
	if err != nil {
		t.Fatal(err)
	}
	return changed
}

func TestQuotingEscapesDelimiters(t *testing.T) {
	const input = "a'\"`\\"
	for _, c := range []struct{ dialectName, identifier, literal string }{
		{"spark", "`a'\"``\\`", "'a\\'\"`\\\\'"},
		{"mysql", "`a'\"``\\`", "'a\\'\"`\\\\'"},
		{"postgres", "\"a'\"\"`\\\"", "'a''\"`\\'"},
		{"duckdb", "\"a'\"\"`\\\"", "'a''\"`\\'"},
	} {
		d := lookUpDialect(t, c.dialectName, "")
		if identifier, literal := d.QuoteName(input), d.QuoteText(input); identifier != c.identifier || literal != c.literal {
			t.Errorf("%s: identifier %s and literal %s, expected %s and %s", c.dialectName, identifier, literal, c.identifier, c.literal)
		}
	}
}

func TestQuoteNameQuotesPossibleKeywords(t *testing.T) {
	d := lookUpDialect(t, "postgres", "")
	for name, expected := range map[string]string{"a": "a", "c1": "c1", "order": `"order"`, "int4": `"int4"`, "A": `"A"`, "1": `"1"`} {
		if actual := d.QuoteName(name); actual != expected {
			t.Errorf("QuoteName(%q) = %s, expected %s", name, actual, expected)
		}
	}
}

func TestFeatureSupportDependsOnRelease(t *testing.T) {
	for _, c := range []struct {
		dialectName string
		release     dialect.Release
		feature     dialect.Feature
		expected    bool
	}{
		{"sqlite", "3.9.2", dialect.FullJoin, false},
		{"sqlite", "3.38.5", dialect.FullJoin, false},
		{"sqlite", "3.39.0", dialect.FullJoin, true},
		{"sqlite", "", dialect.FullJoin, true},
		{"spark", "3.1.3", dialect.Lateral, false},
		{"spark", "3.2.0", dialect.Lateral, true},
		{"spark", "4.0.1", dialect.Recursion, false},
		{"spark", "4.1.2", dialect.Recursion, true},
		{"mysql", "8.4.0", dialect.Lateral, true},
		{"mysql", "10.11.19-MariaDB", dialect.Lateral, false},
		{"mysql", "8.4.0", dialect.FullJoin, false},
	} {
		if actual := lookUpDialect(t, c.dialectName, c.release).Supports(c.feature); actual != c.expected {
			t.Errorf("%s %s: Supports(%v) = %t, expected %t", c.dialectName, c.release, c.feature, actual, c.expected)
		}
	}
}

func TestSetRejectsUnmodelledSettings(t *testing.T) {
	for _, c := range []struct {
		dialectName, name, value string
		isAccepted               bool
	}{
		{"spark", "spark.sql.ansi.enabled", "FALSE", true},
		{"spark", "spark.sql.ansi.enabled", "maybe", false},
		{"spark", "spark.sql.shuffle.partitions", "3", true},
		{"spark", "spark.sql.legacy.timeParserPolicy", "legacy", false},
		{"spark", "spark.sql.session.timeZone", "No/Where", false},
		{"spark", "enable_hashjoin", "off", false},
		{"postgres", "enable_hashjoin", "off", true},
		{"postgres", "transform_null_equals", "on", false},
		{"postgres", "timezone", "+02:00", false},
		{"mysql", "time_zone", "+02:00", true},
		{"mysql", "sql_mode", "ANSI_QUOTES,STRICT_ALL_TABLES", true},
		{"mysql", "sql_mode", "HIGH_NOT_PRECEDENCE", false},
		{"mysql", "collation_connection", "latin1_swedish_ci", false},
		{"duckdb", "default_null_order", "sideways", false},
		{"sqlite", "case_sensitive_like", "on", true},
	} {
		_, err := lookUpDialect(t, c.dialectName, "").Set(c.name, c.value)
		if (err == nil) != c.isAccepted || err != nil && !strings.Contains(err.Error(), c.name) {
			t.Errorf("%s: Set(%s, %s) returned error %v, expected acceptance: %t", c.dialectName, c.name, c.value, err, c.isAccepted)
		}
	}
}

func TestNullOrderDefaultsAndSettings(t *testing.T) {
	duckdb := lookUpDialect(t, "duckdb", "")
	nullsFirst := applySetting(t, applySetting(t, duckdb, "threads", "1"), "default_null_order", "nulls first")
	for name, c := range map[string]struct {
		dialect               *dialect.Dialect
		ascending, descending bool
	}{
		"spark":              {lookUpDialect(t, "spark", ""), true, false},
		"mysql":              {lookUpDialect(t, "mysql", ""), true, false},
		"sqlite":             {lookUpDialect(t, "sqlite", ""), true, false},
		"postgres":           {lookUpDialect(t, "postgres", ""), false, true},
		"duckdb":             {duckdb, false, false},
		"duckdb after SET":   {nullsFirst, true, true},
		"duckdb after RESET": {nullsFirst.ResetSetting("DEFAULT_NULL_ORDER"), false, false},
	} {
		ascending, descending := c.dialect.NullsFirst(false), c.dialect.NullsFirst(true)
		if ascending != c.ascending || descending != c.descending {
			t.Errorf("%s: NullsFirst is %t for ASC and %t for DESC, expected %t and %t", name, ascending, descending, c.ascending, c.descending)
		}
	}
}

func TestMySQLCollationComparesStrings(t *testing.T) {
	for _, c := range []struct {
		collation, left, right string
		expected               int
	}{
		{"utf8mb4_general_ci", "é", "E", 0},
		{"utf8mb4_general_ci", "a ", "a", 0},
		{"utf8mb4_general_ci", "ß", "s", 0},
		{"utf8mb4_general_ci", "😀", "😁", 0},
		{"utf8mb4_general_ci", "a", "B", -1},
		{"utf8mb4_unicode_ci", "ß", "ss", 0},
		{"utf8mb4_unicode_ci", "😀", "😁", 0},
		{"utf8mb4_unicode_520_ci", "😀", "😁", -1},
		{"utf8mb4_bin", "a", "B", 1},
		{"utf8mb4_bin", "a ", "a", 0},
		{"utf8mb4_bin", "a\t", "a", -1},
		{"utf8mb4_nopad_bin", "a ", "a", 1},
	} {
		d := applySetting(t, lookUpDialect(t, "mysql", "10.11.19-MariaDB"), "collation_connection", c.collation)
		if actual := d.Collation.Compare(value.NewText(c.left), value.NewText(c.right)); actual != c.expected {
			t.Errorf("%s: Compare(%q, %q) = %d, expected %d", c.collation, c.left, c.right, actual, c.expected)
		}
	}
}
