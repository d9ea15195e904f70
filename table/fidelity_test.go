package table_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/table"
)

func TestCellsAreReadUnaltered(t *testing.T) {
	for _, c := range []struct{ name, content, expected, note string }{
		{"apostrophe.csv", "s\n'-5\n'@name\n", "s string, ('''-5') ('''@name')", ""},
		{"crlf.csv", "n,s\r\n1,\"a\r\nb\"\r\n", "n bigint, s string, (1, 'a\r\nb')", ""},
		{"empty-text.csv", "n,s\n1,\"\"\n2,\n", "n bigint, s string, (1, '') (2, NULL)", ""},
		{"quoted-number.csv", "n,s\n1,\"1.5\"\n2,\"1.50\"\n", "n bigint, s string, (1, '1.5') (2, '1.50')", ""},
		{"all-quoted.csv", "\"n\",\"s\"\n\"1\",\"a\"\n\"\",\"\"\n", "n bigint, s string, (1, 'a') (NULL, '')", ""},
		{"null-row.csv", "a,b\n1,2\n,\n\n", "a bigint, b bigint, (1, 2) (NULL, NULL)", "--skip-empty-rows"},
		{"null-cell.csv", "a\n1\n\n2\n", "a bigint, (1) (NULL) (2)", "--skip-empty-rows"},
		{"spaced.csv", "a, b\n1,  x\n", "a bigint, b string, (1, ' x')", "blank"},
		{"year.csv", "d\n25/12/55\n", "d string, ('25/12/55')", "four-digit year"},
		{"currency.csv", "x\n$1.50\n", "x string, ('$1.50')", "not a plain number"},
		{"semicolons.tsv", "a;b\n1;2\n", "a;b string, ('1;2')", "--separator"},
		{"day-first.jsonl", `{"d":"15.03.2024"}`, "d string, ('15.03.2024')", "ISO 8601"},
		{"list.csv", "ids,x\n\"101,102\",1.5\n", "ids string, x decimal(2,1), ('101,102', 1.5)", "--decimal"},
		{"pair.csv", "ids\n\"1,2\"\n\"1,20\"\n", "ids string, ('1,2') ('1,20')", "--decimal"},
		{"address.csv", "ip\n192.168.100.200\n", "ip string, ('192.168.100.200')", "--decimal"},
		{"grouped.csv", "n;x\n1.200;1,5\n", "n bigint, x decimal(2,1), (1200, 1.5)", ""},
		{"infinity.csv", "x\n1.5\n-inf\n", "x double, (1.5) (-Infinity)", ""},
		{"digits.csv", "x\n1e-05\n0.12345678901234567890\n", "x string, ('1e-05') ('0.12345678901234567890')", ""},
		{"double.csv", "x\n1e-05\n0.10000000000000001\n", "x double, (0.00001) (0.1)", ""},
		{"nanos.csv", "t\n2024-01-01 00:00:00.000000001\n", "t timestamp_ltz(9), (2024-01-01 00:00:00.000000001)", ""},
		{"picos.csv", "t\n2024/1/1 00:00:00.000000000001\n", "t string, ('2024/1/1 00:00:00.000000000001')", ""},
		{"instant.csv", "t\n2024-01-01T10:00:00+02:00\n", "t timestamp_ltz, (2024-01-01 08:00:00)", ""},
		{"instant.jsonl", `{"t":"2024-01-01T10:00:00+02:00"}`, "t timestamp_ltz, (2024-01-01 08:00:00)", ""},
		{"mixed.jsonl", `{"v":1}` + "\n" + `{"v":"\u0031"}` + "\n" + `{"v":{"b": 1,"a":2}}`, `v string, ('1') ('"1"') ('{"a":2,"b":1}')`, "field v"},
		{"nan.jsonl", `{"v":1.5}` + "\n" + `{"v":"NaN"}`, "v double, (1.5) (NaN)", ""},
		{"digits.jsonl", `{"v":1e3}` + "\n" + `{"v":9007199254740993}`, "v string, ('1e3') ('9007199254740993')", ""},
		{"fields.jsonl", `{"p":[{"x":1},{"y":2,"x":3}]}`, "p array<struct<x:bigint,y:bigint>>, ([(1, NULL), (3, 2)])", ""},
	} {
		notes := ""
		actual, err := readTable(plantest.WriteTempFile(t, c.name, c.content), table.Options{Note: func(note string) { notes += note }})
		if actual != c.expected || !strings.Contains(notes, c.note) {
			t.Errorf("%s: got %q with error %v and notes %q, expected %q and a note with %q", c.name, actual, err, notes, c.expected, c.note)
		}
	}
}

func TestFileWithoutHeader(t *testing.T) {
	for content, expected := range map[string]string{
		"1,ann\n2,bob\n": "_c0 bigint, _c1 string, (1, 'ann') (2, 'bob')",
		"1;2\n3;4\n":     "_c0 bigint, _c1 bigint, (1, 2) (3, 4)",
		"1,2\n3,4\n":     "_c0 bigint, _c1 bigint, (1, 2) (3, 4)",
		"2024-03-01\n":   "_c0 date, (2024-03-01)",
	} {
		path := plantest.WriteTempFile(t, "t.csv", content)
		_, err := readTable(path, table.Options{})
		plantest.AssertErrorContains(t, err, "t.csv:1", "--header-row 0", "--header-row 1")
		plantest.AssertEqual(t, plantest.Must(readTable(path, table.Options{NoHeader: true})), expected)
	}
}

func TestDeclaredTypesReadTheOriginalSpelling(t *testing.T) {
	declared := []logical.TableColumn{{Name: "s", Type: value.TextType}, {Name: "m", Type: value.MapType(value.TextType, value.IntType)}}
	for name, content := range map[string]string{
		"t.jsonl": `{"s":1.5,"m":{"a":null}}` + "\n" + `{"s":"2024-03-01T10:00:00Z","m":{}}`,
		"t.csv":   "s,m\n1.5,\"{\"\"a\"\":null}\"\n2024-03-01T10:00:00Z,{}\n",
	} {
		table := plantest.Must(table.Open(plantest.WriteTempFile(t, name, content), table.Options{}, dialect.Of(dialect.Spark), declared))
		plantest.AssertEqual(t, plantest.FormatRows(plantest.Must(table.Rows())), "('1.5', {'a': NULL}) ('2024-03-01T10:00:00Z', {})")
	}
}

func TestJSONNumberDiffersFromString(t *testing.T) {
	number, text := plantest.WriteTempFile(t, "t.jsonl", `{"v":1}`), plantest.WriteTempFile(t, "t.jsonl", `{"v":"1"}`)
	checkVerdict(t, openSide(t, number), openSide(t, text), diff.Different)
}

// writeParts writes the result of each query as a Parquet part file, and returns their directory.
func writeParts(t *testing.T, queries ...string) string {
	t.Helper()
	directory := t.TempDir()
	for i, query := range queries {
		result := plantest.Must(plantest.NewBuiltin().Run(t.Context(), plantest.ParseQuery(t, dialect.Spark, query)))
		path := filepath.Join(directory, string(rune('a'+i))+".parquet")
		plantest.AssertEqual(t, table.Write(path, table.NewRows(result), table.WriteOptions{}), nil)
	}
	return directory
}

func TestPartFilesMatchStructFieldsByName(t *testing.T) {
	directory := writeParts(t,
		"SELECT map('k', array(named_struct('lat', 1, 'lon', 2))) m",
		"SELECT map('k', array(named_struct('alt', 30, 'lon', 20L, 'LAT', 10))) m")
	plantest.AssertEqual(t, plantest.Must(readTable(directory, table.Options{})),
		"m map<string,array<struct<lat:int,lon:bigint,alt:int>>>, ({'k': [(1, 2, NULL)]}) ({'k': [(10, 20, 30)]})")
}

func TestPartFilesWidenTypesExactly(t *testing.T) {
	directory := writeParts(t, "SELECT 100 n", "SELECT 0.00000000000000000001 n")
	plantest.AssertEqual(t, plantest.Must(readTable(directory, table.Options{})), "n decimal(30,20), (100.00000000000000000000) (0.00000000000000000001)")
	_, err := readTable(writeParts(t, "SELECT array(1L) n", "SELECT array(1D) n"), table.Options{})
	plantest.AssertErrorContains(t, err, "b.parquet", "array<double>", "array<bigint>")
}

func TestIncompleteOutputIsRefused(t *testing.T) {
	for _, c := range []struct{ part, extra string }{
		{"part-0.csv", "_temporary/0/part-1.csv"},
		{"k=1/part-0.csv", ".spark-staging-7/part-1.csv"},
		{"part-0.csv", "_started_7"},
		{"part-0.csv", "part-1.csv"},
	} {
		directory := t.TempDir()
		plantest.AssertEqual(t, os.CopyFS(directory, fstest.MapFS{c.part: {Data: []byte("n\n1\n")}, c.extra: {}}), nil)
		for _, path := range []string{directory, filepath.Join(directory, filepath.Dir(c.part), "*.csv")} {
			_, err := readTable(path, table.Options{})
			plantest.AssertErrorContains(t, err, strings.Split(c.extra, "/")[0])
		}
	}
	directory := writeParts(t, "SELECT 1 n")
	plantest.AssertEqual(t, os.CopyFS(directory, fstest.MapFS{"_SUCCESS": {}, "b.parquet": {}}), nil)
	_, err := readTable(directory, table.Options{})
	plantest.AssertErrorContains(t, err, "b.parquet", "truncated")
}

func TestStreamingSinkWithUncommittedFileIsRefused(t *testing.T) {
	directory := t.TempDir()
	part := &fstest.MapFile{Data: []byte("n\n1\n")}
	log := &fstest.MapFile{Data: []byte("v1\n" + `{"path":"file:///out/part-0.csv","action":"add"}`)}
	plantest.AssertEqual(t, os.CopyFS(directory, fstest.MapFS{"part-0.csv": part, "_spark_metadata/0": log}), nil)
	plantest.AssertEqual(t, plantest.Must(readTable(directory, table.Options{})), "n bigint, (1)")
	plantest.AssertEqual(t, os.CopyFS(directory, fstest.MapFS{"part-1.csv": part}), nil)
	_, err := readTable(directory, table.Options{})
	plantest.AssertErrorContains(t, err, "part-1.csv", "_spark_metadata")
}

func TestLocalTimeInDaylightSavingGapStaysLocal(t *testing.T) {
	spark := *dialect.Of(dialect.Spark)
	spark.Zone = plantest.Must(time.LoadLocation("Europe/Paris"))
	for clock, expected := range map[string]value.Kind{"02:30:00": value.Timestamp, "03:30:00": value.Instant} {
		table := plantest.Must(table.Open(plantest.WriteTempFile(t, "t.csv", "t\n2024-03-31 "+clock), table.Options{}, &spark, nil))
		plantest.AssertEqual(t, table.Columns[0].Type.Kind, expected)
		plantest.AssertEqual(t, plantest.Must(table.Rows())[0].ForDisplay(spark.Zone)[0].String(), "2024-03-31 "+clock)
	}
}

func TestGlobKeepsPartitionColumns(t *testing.T) {
	directory := t.TempDir()
	part := &fstest.MapFile{Data: []byte("n\n1\n")}
	plantest.AssertEqual(t, os.CopyFS(directory, fstest.MapFS{"run=1/k=a/p.csv": part, "run=1/k=b/p.csv": part}), nil)
	for _, pattern := range []string{"run=1/*/*.csv", "run=1/k=*"} {
		plantest.AssertEqual(t, plantest.Must(readTable(filepath.Join(directory, pattern), table.Options{})), "n bigint, k string, (1, 'a') (1, 'b')")
	}
}

func TestWriteCSVEscapesFormulas(t *testing.T) {
	rows := logical.MemoryRows{{{}}}
	for _, text := range []string{"", "=1+1", "+49 123", "-1+2", "@a", "'=a", "12"} {
		rows = append(rows, value.Row{value.NewText(text)})
	}
	for _, c := range []struct {
		isExact        bool
		expected, note string
	}{
		{false, "s\n\n\"\"\n'=1+1\n+49 123\n'-1+2\n'@a\n'=a\n\"12\"\n", `cells: 3, the first "=1+1" in column s`},
		{true, "s\n\n\"\"\n=1+1\n+49 123\n-1+2\n@a\n'=a\n\"12\"\n", ""},
	} {
		var out bytes.Buffer
		notes := ""
		options := table.WriteOptions{ExactCSV: c.isExact, Zone: time.UTC, Note: func(note string) { notes += note }}
		plantest.AssertEqual(t, table.WriteCSV(&out, table.Rows{Columns: []value.Field{{Name: "s", Type: value.TextType}}, Source: rows}, ',', options), nil)
		plantest.AssertEqual(t, out.String(), c.expected)
		plantest.AssertEqual(t, strings.Contains(notes, c.note) && (notes == "") == c.isExact, true)
	}
}

func TestWriteRefusesValuesThatItWouldAlter(t *testing.T) {
	for _, c := range []struct {
		name, message string
		dataType      value.Type
		rows          logical.MemoryRows
	}{
		{"t.parquet", "several types", value.AnyType, logical.MemoryRows{{value.NewInt(1)}, {value.NewText("1")}}},
		{"t.parquet", "several types", value.AnyType, logical.MemoryRows{{value.NewInt(1<<53 + 1)}, {value.NewFloat(0.5)}}},
		{"t.parquet", "not representable", value.TimestampType, logical.MemoryRows{{value.NewTime(value.Timestamp, 2e17, 1)}}},
		{"t.jsonl", "not UTF-8", value.TextType, logical.MemoryRows{{value.NewText("\xff")}}},
	} {
		rows := table.Rows{Columns: []value.Field{{Name: "v", Type: c.dataType}}, Source: c.rows}
		plantest.AssertErrorContains(t, table.Write(filepath.Join(t.TempDir(), c.name), rows, table.WriteOptions{}), "column v", c.message)
	}
}
