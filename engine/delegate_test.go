package engine_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/plantest/realengine"
)

func findTarget(dialectName string) realengine.Target {
	hasDialect := func(target realengine.Target) bool { return target.NewDialect().Name == dialectName }
	return realengine.Targets[slices.IndexFunc(realengine.Targets, hasDialect)]
}

func forEachEngine(t *testing.T, test func(t *testing.T, name string, e *sqlengine.Engine)) {
	for _, target := range realengine.Targets {
		name := target.NewDialect().Name
		t.Run(name, func(t *testing.T) { test(t, name, target.Open(t)) })
	}
}

// newTemplate returns the call whose SQL is text, with a question mark for each argument.
func newTemplate(text string, argTypes ...value.Type) *logical.CallTemplate {
	name, _, _ := strings.Cut(text, "(")
	return &logical.CallTemplate{Name: name, Fragments: strings.Split(text, "?"), ArgTypes: argTypes}
}

func toRows(values ...value.Value) (rows []value.Row) {
	for _, v := range values {
		rows = append(rows, value.Row{v})
	}
	return rows
}

func formatResults(results []logical.CallResult) string {
	texts := make([]string, len(results))
	for i, result := range results {
		texts[i] = result.Value.Quoted()
		if _, isDataError := errors.AsType[*logical.DataError](result.Err); isDataError {
			texts[i] = "error"
		} else if result.Err != nil {
			texts[i] = result.Err.Error()
		}
	}
	return strings.Join(texts, " ")
}

func TestDescribeCall(t *testing.T) {
	cases := map[string]map[string]string{
		"sqlite": {"hex(?)": "any", "randomblob(?)": "any volatile", "total(?)": "any aggregate", "max(?, 1)": "any", "time('now', ?)": "any volatile"},
		"postgres": {
			"to_hex(?)": "string", "setseed(?)": "void volatile", "bit_or(?)": "int aggregate", "generate_series(1, ?)": "int set",
			"to_regclass(?::text)": "regclass", "(1 / 0 + ?)": "int", "json_each(to_json(?))": "struct<key:string,value:json> set",
			`(?::text COLLATE "C")`:           `string collate "C"`,
			"gin_compare_jsonb(?::text, 'a')": "int volatile", "bttextcmp(?::text, 'a')": "int volatile", "hashint4(?)": "int",
		},
		"duckdb": {
			"factorial(?)": "hugeint", "setseed(?)": "void volatile", "product(?)": "double aggregate", "unnest([?])": "int set",
			"list_transform([?], lambda x: random())": "array<double> volatile", "generate_subscripts([?], 1)": "bigint set",
		},
		"mysql": {
			"conv(?, 10, 2)": "string", "rand(?)": "double volatile", "bit_or(?)": "bigint unsigned aggregate", "unhex(?)": "binary",
			"convert(? USING latin1)": "string collate latin1_swedish_ci", "cast(? AS decimal(7,2))": "decimal(7,2)",
		},
		"spark": {
			"bin(?)": "string", "shuffle(array(?))": "array<int> volatile", "kurtosis(?)": "double aggregate",
			"posexplode(array(?))": "struct<pos:int,col:int> set",
		},
	}
	forEachEngine(t, func(t *testing.T, name string, e *sqlengine.Engine) {
		_, err := e.DescribeCall(t.Context(), e.Dialect(), newTemplate("no_such_function(?)", value.IntType))
		if err == nil {
			t.Error("an unknown function was accepted")
		}
		for text, expected := range cases[name] {
			description, err := e.DescribeCall(t.Context(), e.Dialect(), newTemplate(text, value.IntType))
			actual := description.ResultType.String()
			for _, property := range []struct {
				name  string
				isSet bool
			}{{" aggregate", description.IsAggregate}, {" set", description.ReturnsSet}, {" volatile", description.IsVolatile}} {
				if property.isSet {
					actual += property.name
				}
			}
			if err != nil || actual != expected {
				t.Errorf("%s: actual %q, expected %q; error: %v", text, actual, expected, err)
			}
		}
	})
}

func TestArgumentsRoundTrip(t *testing.T) {
	text, float := value.NewText, value.NewFloat
	decimal, _ := value.ParseDecimal("-12345678901234567890.0100")
	record := value.NestedType(value.Struct, value.Field{Name: "a b", Type: value.IntType}, value.Field{Name: "c", Type: value.TextType})
	cases := []struct {
		engines  string
		dataType value.Type
		values   []value.Value
	}{
		{"", value.TextType, []value.Value{
			text(""), text("NULL"), text(`'); DROP TABLE t; --`), text(`\' "{a,b}" \\`), text("${env:HOME} $1 %s"), text(" a\n\t😀 "),
		}},
		{"", value.TextType, []value.Value{text("\x1f"), text("\x1e")}},
		{"sqlite duckdb mysql spark", value.TextType, []value.Value{text("a\x00b")}},
		{"", value.BigIntType, []value.Value{value.NewInt(math.MinInt64), value.NewInt(math.MaxInt64)}},
		{"", value.DoubleType, []value.Value{float(0.1), float(-1.0 / 3), float(5e-324), float(math.MaxFloat64), float(1e23), float(0)}},
		{"postgres duckdb spark", value.DoubleType, []value.Value{float(math.NaN()), float(math.Inf(-1))}},
		{"postgres duckdb mysql spark", value.RealType, []value.Value{float(float64(float32(0.1))), float(16777216)}},
		{"", value.BinaryType, []value.Value{value.NewBinary("\x00\xff'\\"), value.NewBinary("")}},
		{"postgres duckdb mysql spark", value.DecimalType(30, 4), []value.Value{decimal}},
		{"postgres duckdb mysql spark", value.DateType, []value.Value{value.NewDate(19782)}},
		{"postgres duckdb mysql spark", value.TimestampType, []value.Value{value.NewTimestamp(1709210096000001)}},
		{"postgres duckdb mysql spark", value.InstantType, []value.Value{value.NewInstant(1730615400000001)}},
		{"postgres duckdb", value.IntervalType, []value.Value{value.NewInterval(value.Span{Months: -14, Days: 3, Micros: -1})}},
		{"postgres duckdb mysql", value.TimeType, []value.Value{value.NewTimeOfDay(3601 * value.MicrosPerSecond)}},
		{"postgres duckdb", value.UUIDType, []value.Value{value.UUIDType.NewValue("00000000-0000-0000-0000-0000000000ff")}},
		{"postgres duckdb", value.JSONType, []value.Value{value.JSONType.NewValue(`{"b": 1,  "a":[1.0]}`)}},
		{"postgres", value.OpaqueType("numeric"), []value.Value{value.OpaqueType("numeric").NewValue("NaN")}},
		{"spark", value.OpaqueType("variant"), []value.Value{value.OpaqueType("variant").NewValue(`"a"`)}},
		{"postgres duckdb spark", value.ArrayType(value.TextType), []value.Value{
			value.NewList(value.Array, nil), value.NewList(value.Array, []value.Value{text(`"\,}`), {}, text("NULL"), text("")}),
		}},
		{"postgres duckdb spark", record, []value.Value{
			value.NewList(value.Struct, []value.Value{value.NewInt(1), text(`a",)`)}), value.NewList(value.Struct, []value.Value{{}, text("")}),
		}},
	}
	forEachEngine(t, func(t *testing.T, name string, e *sqlengine.Engine) {
		for _, c := range cases {
			if c.engines != "" && !strings.Contains(c.engines, name) {
				continue
			}
			args := toRows(append(c.values, value.Value{})...)
			for len(args) < 250 && !c.dataType.IsNested() { // Spark packs only a large batch
				args = append(args, args...)
			}
			results, err := e.EvaluateCalls(t.Context(), e.Dialect(), newTemplate("(?)", c.dataType), c.dataType, args)
			if err != nil {
				t.Errorf("%s: %v", c.dataType, err)
			}
			for i, result := range results {
				if result.Err != nil || !result.Value.Equal(args[i][0]) {
					t.Errorf("%s: actual %s, expected %s; error: %v", c.dataType, result.Value.Quoted(), args[i][0].Quoted(), result.Err)
					break
				}
			}
		}
	})
}

func TestFailedCallsAreIsolated(t *testing.T) {
	forEachEngine(t, func(t *testing.T, name string, e *sqlengine.Engine) {
		call, minimum := newTemplate("abs(?)", value.BigIntType), value.NewInt(math.MinInt64)
		results, err := e.EvaluateCalls(t.Context(), e.Dialect(), call, value.BigIntType, toRows(value.NewInt(-1), minimum, value.NewInt(-3)))
		plantest.AssertEqual(t, err, nil)
		plantest.AssertEqual(t, formatResults(results), "1 error 3")
		if name == "spark" { // each failure costs a job
			return
		}
		args := make([]value.Row, 1000)
		for i := range args {
			args[i] = value.Row{minimum}
		}
		results, err = e.EvaluateCalls(t.Context(), e.Dialect(), call, value.BigIntType, args)
		plantest.AssertEqual(t, err, nil)
		plantest.AssertEqual(t, formatResults(results[:1]), "error")
		plantest.AssertEqual(t, errors.Is(results[len(args)-1].Err, logical.ErrNotEvaluated), true)
	})
}

func TestEvaluateSetsAndAggregates(t *testing.T) {
	concatenations := map[string]string{
		"sqlite": "group_concat(?)", "mysql": "group_concat(?)", "postgres": "string_agg(?, ',')", "duckdb": "string_agg(?, ',')", "spark": "listagg(?, ',')",
	}
	generators := map[string]string{
		"postgres": "regexp_split_to_table(?, ',')", "duckdb": "unnest(string_split(?, ','))", "spark": "explode(split(?, ','))",
	}
	text := value.NewText
	forEachEngine(t, func(t *testing.T, name string, e *sqlengine.Engine) {
		groups := [][]value.Row{toRows(text("c"), text("a"), text("b")), nil, toRows(text("z"), value.Value{})}
		results, err := e.EvaluateAggregates(t.Context(), e.Dialect(), newTemplate(concatenations[name], value.TextType), value.TextType, groups)
		plantest.AssertEqual(t, err, nil)
		plantest.AssertEqual(t, formatResults(results), "'c,a,b' NULL 'z'")
		if generators[name] != "" {
			args := toRows(text("b,a"), value.Value{}, text("c"))
			results, err = e.EvaluateCalls(t.Context(), e.Dialect(), newTemplate(generators[name], value.TextType), value.TextType, args)
			plantest.AssertEqual(t, err, nil)
			plantest.AssertEqual(t, formatResults(results), "['b', 'a'] [] ['c']")
		}
	})
}

func TestRankValues(t *testing.T) {
	caseInsensitive := map[string]string{"sqlite": "NOCASE", "duckdb": "NOCASE", "mysql": "latin1_swedish_ci", "spark": "UTF8_LCASE"}
	forEachEngine(t, func(t *testing.T, name string, e *sqlengine.Engine) {
		dataType := value.TextType.WithCollation(value.OpaqueCollation(caseInsensitive[name], false))
		texts := []string{"b", "A", "C", "a"}
		if name == "postgres" {
			dataType, texts = value.OpaqueType("numeric"), []string{"10", "9", "NaN", "9.0"}
		}
		var values []value.Value
		for _, text := range texts {
			values = append(values, dataType.NewValue(text))
		}
		ranks, err := e.RankValues(t.Context(), e.Dialect(), dataType, values)
		plantest.AssertEqual(t, err, nil)
		plantest.AssertEqual(t, ranks, []int{2, 1, 3, 1})
	})
}

func BenchmarkEvaluateCalls(b *testing.B) {
	args := make([]value.Row, 100_000)
	for i := range args {
		args[i] = value.Row{value.NewText(fmt.Sprint("customer ", i))}
	}
	for _, target := range realengine.Targets {
		b.Run(target.Name, func(b *testing.B) {
			e := target.Open(b)
			for b.Loop() {
				results, err := e.EvaluateCalls(b.Context(), e.Dialect(), newTemplate("upper(?)", value.TextType), value.TextType, args)
				plantest.AssertEqual(b, err, nil)
				plantest.AssertEqual(b, results[len(args)-1].Value.Text(), "CUSTOMER 99999")
			}
		})
	}
}
