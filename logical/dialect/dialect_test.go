package dialect

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical/value"
)

// requiredFields are the fields of Dialect whose zero value is not valid.
var requiredFields = strings.Fields(`Name Family Features Functions Zone statementRules resultSettings plannerPrefixes adjustForRelease
	NameQuotes Precedence TimeZoneSetting ValuesColumn FormatBinary FormatNested CharFunction AnalyzeStatement
	SumOfInt SumOfBigInt FloatText Collation DefaultTimestamp MaxFractionDigits MaxInstantDigits Fuzzing`)

// staticTypingFields are also required unless DynamicTyping is true.
var staticTypingFields = []string{"Types", "TypeNames", "MaxPrecision", "MaxScale", "BareDecimal"}

func TestRequiredFieldsAreSet(t *testing.T) {
	for _, d := range All() {
		names := requiredFields
		if !d.DynamicTyping {
			names = slices.Concat(names, staticTypingFields)
		}
		for _, name := range names {
			if reflect.ValueOf(*d).FieldByName(name).IsZero() {
				t.Errorf("dialect %s does not set %s", d.Name, name)
			}
		}
	}
}

func TestLookupByNameAndFamily(t *testing.T) {
	for _, d := range All() {
		if named, err := Named(strings.ToUpper(d.Name)); named != d || Of(d.Family) != d {
			t.Errorf("Named or Of does not return dialect %s: %v", d.Name, err)
		}
	}
	const expected = `unknown dialect "oracle"; the dialects are spark, mysql, postgres, duckdb and sqlite`
	if _, err := Named("oracle"); err == nil || err.Error() != expected {
		t.Errorf("Named(oracle) returned error %v, expected %s", err, expected)
	}
}

func TestForReleaseAppliesVersionBoundaries(t *testing.T) {
	supports := func(f Feature) func(*Dialect) bool { return func(d *Dialect) bool { return d.Supports(f) } }
	for _, test := range []struct {
		name              string
		family            Family
		disabled, enabled Release
		isEnabled         func(*Dialect) bool
	}{
		{"recursion", Spark, "4.0.1", "4.1.0", supports(Recursion)},
		{"ANSI mode", Spark, "3.5.9", "4.0.0", func(d *Dialect) bool { return d.ByZero == Fails }},
		{"OFFSET", Spark, "3.3.4", "3.4.0", supports(OffsetAlone)},
		{"LATERAL", Spark, "3.1.3", "3.2.0", supports(Lateral)},
		{"constraints", Spark, "4.1.2", "", supports(Constraints)},
		{"LATERAL", MySQL, "10.11.19-MariaDB", "8.0.40", supports(Lateral)},
		{"IEEE division", DuckDB, "v1.0.0", "v1.1.0", func(d *Dialect) bool { return d.FloatByZero == ReturnsIEEE }},
		{"FULL JOIN", SQLite, "3.9.0", "3.39.0", supports(FullJoin)},
	} {
		d := Of(test.family)
		if test.isEnabled(d.ForRelease(test.disabled)) || !test.isEnabled(d.ForRelease(test.enabled)) || !test.isEnabled(d) {
			t.Errorf("%s: expected %s to be off in release %q and on in %q", d.Name, test.name, test.disabled, test.enabled)
		}
	}
}

func TestSetAndResetLeaveTheReceiverUnchanged(t *testing.T) {
	const name = "spark.sql.ansi.enabled"
	legacy, err := Of(Spark).Set(name, "false")
	if err != nil {
		t.Fatal(err)
	}
	both, err := legacy.Set("spark.sql.caseSensitive", "true")
	if err != nil {
		t.Fatal(err)
	}
	if Of(Spark).IntOverflow != Fails || legacy.IntOverflow != Wraps || legacy.CaseSensitive {
		t.Errorf("Set(%s) changed its receiver, or had no effect", name)
	}
	if reset := both.ResetSetting(name); reset.IntOverflow != Fails || !reset.CaseSensitive || len(reset.Settings) != 1 {
		t.Errorf("ResetSetting(%s) left the settings %v", name, reset.Settings)
	}
}

func TestSetValidatesNameAndValue(t *testing.T) {
	for _, test := range []struct {
		family                     Family
		name, value, expectedError string
	}{
		{SQLite, "spark.sql.shuffle.partitions", "3", ""},
		{Postgres, "enable_hashjoin", "off", ""},
		{MySQL, "time_zone", "+05:30", ""},
		{Spark, "enable_hashjoin", "off", "is not modelled in the spark dialect"},
		{Spark, "spark.sql.ansi.enabled", "maybe", "expected true or false"},
		{Postgres, "timezone", "+05:30", "unknown time zone"},
		{DuckDB, "timezone", "Local", "expected an IANA time zone name"},
		{DuckDB, "integer_division", "true", `only the value "false"`},
		{MySQL, "sql_mode", "ANSI_QUOTES,ORACLE", "mode ORACLE"},
		{MySQL, "collation_connection", "latin1_bin", "collation latin1_bin"},
	} {
		_, err := Of(test.family).Set(test.name, test.value)
		if (err == nil) != (test.expectedError == "") || err != nil && !strings.Contains(err.Error(), test.expectedError) {
			t.Errorf("Set(%s, %s) returned error %v, expected %q", test.name, test.value, err, test.expectedError)
		}
	}
}

func TestFuzzingSettingsAreAccepted(t *testing.T) {
	for _, builtin := range All() {
		for _, release := range []Release{"", "3.3.0", "99.0", "10.11.19-MariaDB"} {
			d := builtin.ForRelease(release)
			settings := slices.Clone(d.Fuzzing.FixedSettings)
			for _, line := range d.Fuzzing.PlannerSettings {
				words := strings.Fields(line)
				settings = append(settings, Setting{words[0], words[1]})
			}
			for _, s := range settings {
				if _, err := d.Set(s.Name, s.Value); err != nil {
					t.Errorf("%s %s: %v", d.Name, release, err)
				}
			}
		}
	}
}

func TestTypeNamesRoundTrip(t *testing.T) {
	for _, test := range []struct {
		family               Family
		name                 string
		parameters           []int
		columnName, castName string
	}{
		{Spark, "timestamp_ntz", nil, "TIMESTAMP_NTZ", "TIMESTAMP_NTZ"},
		{Spark, "decimal", nil, "DECIMAL(10,0)", "DECIMAL(10,0)"},
		{MySQL, "int unsigned", nil, "INT UNSIGNED", "UNSIGNED"},
		{MySQL, "timestamp", []int{3}, "TIMESTAMP(3)", "DATETIME(3)"},
		{MySQL, "varchar", []int{5}, "VARCHAR(5)", "CHAR(5)"},
		{Postgres, "timestamptz", []int{9}, "TIMESTAMPTZ", "TIMESTAMPTZ"},
		{Postgres, "char", nil, "CHAR(1)", "CHAR(1)"},
		{DuckDB, "timestamp", []int{2}, "TIMESTAMP_MS", "TIMESTAMP_MS"},
		{DuckDB, "utinyint", nil, "UTINYINT", "UTINYINT"},
		{SQLite, "floating point", nil, "INT", "INT"},
	} {
		d := Of(test.family)
		parsed, err := d.Type(test.name, test.parameters...)
		if err != nil || d.TypeName(parsed) != test.columnName || d.CastName(parsed) != test.castName {
			t.Errorf("%s %s%v: got %s and %s, error %v; expected %s and %s",
				d.Name, test.name, test.parameters, d.TypeName(parsed), d.CastName(parsed), err, test.columnName, test.castName)
		}
	}
}

func TestFormatNestedStruct(t *testing.T) {
	structType := value.NestedType(value.Struct, value.Field{Name: "a", Type: value.IntType})
	for family, expected := range map[Family]string{
		Spark: "named_struct('a', 1)", DuckDB: "{'a': 1}",
		Postgres: "(SELECT planlab_record FROM (SELECT 1 AS a) AS planlab_record)", // ROW(1) would lose the name
	} {
		d := Of(family)
		if actual := d.FormatNested(d, structType, []string{"1"}); actual != expected {
			t.Errorf("%s: got %s, expected %s", d.Name, actual, expected)
		}
	}
}

func TestDefaultLegacySettingExcusesNoBug(t *testing.T) {
	d, err := Of(Spark).ApplyConnectionSetting("spark.sql.legacy.nullInEmptyListBehavior", "true")
	if err != nil || d.NullLiteralInEmptyIsNull || d.ConnectionSettings != nil {
		t.Errorf("a connection's setting must not change the expected rows; error %v", err)
	}
}
