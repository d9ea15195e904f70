package table_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/table"
)

// readTable formats a table's columns and rows as one line.
func readTable(path string, options table.Options) (string, error) {
	table, err := table.Open(path, options, dialect.Of(dialect.Spark), nil)
	if err != nil {
		return "", err
	}
	text := ""
	for i, c := range table.Columns {
		if err := table.CheckColumnSupported(i); err != nil {
			return "", err
		}
		text += fmt.Sprintf("%s %s, ", strings.ToLower(c.Name), c.Type)
	}
	rows, err := table.Rows()
	return text + plantest.FormatRows(rows), err
}

const clean = "id,name,amount,day,code\n1,Čeněk,1234.50,2024-03-15,007\n9007199254740993123, b ,-3.25,2024-01-02,42\n"

func TestCSVVariantsGiveSameRows(t *testing.T) {
	const expected = "id bigint, name string, amount decimal(6,2), day date, code string, (1, 'Čeněk', 1234.50, 2024-03-15, '007') (9007199254740993123, ' b ', -3.25, 2024-01-02, '42')"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	plantest.Must(io.WriteString(zipper, clean))
	plantest.AssertEqual(t, zipper.Close(), nil)
	for name, text := range map[string]string{
		"clean.csv": clean, "bom.CSV": "\ufeff" + clean, "crlf.csv": with("\n", "\r\n"), "tabs.tsv": with(",", "\t"), "zipped.csv.gz": zipped.String(),
		"utf16.csv":       plantest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"cr.csv":          with("\n", "\r"),
		"semicolons.csv":  with(",", ";", ".", ","),
		"title.csv":       "Orders of March,,,,\n\n" + clean,
		"blank-lines.csv": with("\n", "\n\n"),
		"day-first.csv":   with("2024-03-15", "15.03.2024", "2024-01-02", "02.01.2024"),
		"month-first.csv": with("2024-03-15", "3/15/2024", "2024-01-02", "1/2/2024"),
		"header.csv":      with("id,name", "ID,Name"),
		"thousands.csv":   with("1234.50", `"1,234.50"`),
		"spaced.csv":      with(", b ,", `, " b ", `, ",", ", "),
	} {
		actual, err := readTable(plantest.WriteTempFile(t, name, text), table.Options{})
		if actual != expected {
			t.Errorf("%s: %s %v", name, actual, err)
		}
	}
}

func TestSkipEmptyRows(t *testing.T) {
	path := plantest.WriteTempFile(t, "t.csv", "a,b\n,\n1,2\n,\n")
	plantest.AssertEqual(t, plantest.Must(readTable(path, table.Options{SkipEmptyRows: true})), "a bigint, b bigint, (1, 2)")
}

func TestAmbiguityErrorNamesFlag(t *testing.T) {
	for _, c := range []struct {
		text, flag string
		options    table.Options
		expected   string
	}{
		{"d\n01/02/2024\n", "--date-order", table.Options{DateOrder: "dmy"}, "d date, (2024-02-01)"},
		{"k;n\na;1,234\n", "--decimal", table.Options{Decimal: ","}, "k string, n decimal(4,3), ('a', 1.234)"},
		{"k\tn\na\t1,234\n", "--decimal", table.Options{Decimal: "."}, "k string, n bigint, ('a', 1234)"},
		{"a,b;c\nx,y;z\n", "--separator", table.Options{Separator: ";"}, "a,b string, c string, ('x,y', 'z')"},
		{"a\ncaf\xe9\n", "--encoding", table.Options{Encoding: "windows-1252"}, "a string, ('café')"},
		{"Who,,What,\na,b,c,d\n1,2,3,4\n", "--header-row 2", table.Options{HeaderRow: 2}, "a bigint, b bigint, c bigint, d bigint, (1, 2, 3, 4)"},
	} {
		path := plantest.WriteTempFile(t, "t.csv", c.text)
		_, err := readTable(path, table.Options{})
		plantest.AssertErrorContains(t, err, path, c.flag)
		plantest.AssertEqual(t, plantest.Must(readTable(path, c.options)), c.expected)
	}
}

func TestBadFiles(t *testing.T) {
	nested := func(n int) string { return `{"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}" }
	for _, c := range [][3]string{
		{"t.csv", "a,b\n1,2\n3\n", "t.csv:3"}, {"t.csv", "a,A\n1,2\n", "twice"}, {"t.csv", "a\n\"open\n", "t.csv:2"},
		{"t.jsonl", "{\"a\":1}\n{\"a\":\n", "t.jsonl:2"}, {"t.jsonl", nested(102), "100"}, {"t.parquet", "PAR1 and no more", "t.parquet"},
		{"t.txt", strings.Repeat("x", table.MaxLineBytes+1), "t.txt:1"},
	} {
		_, err := readTable(plantest.WriteTempFile(t, c[0], c[1]), table.Options{})
		plantest.AssertErrorContains(t, err, c[2])
	}
	plantest.Must(readTable(plantest.WriteTempFile(t, "t.jsonl", nested(100)), table.Options{}))
	plantest.Must(readTable(plantest.WriteTempFile(t, "t.txt", strings.Repeat("x", table.MaxLineBytes-1)), table.Options{}))
}

func TestDirectoryDepthLimit(t *testing.T) {
	for depth, opens := range map[int]bool{128: true, 129: false} {
		root := t.TempDir()
		directory := root + strings.Repeat("/d", depth-strings.Count(filepath.ToSlash(root), "/"))
		plantest.AssertEqual(t, os.CopyFS(directory, fstest.MapFS{"t.txt": {Data: []byte("x")}}), nil)
		_, err := readTable(root, table.Options{})
		plantest.AssertEqual(t, err == nil, opens)
	}
}

func TestNonNumericCellIsNoted(t *testing.T) {
	notes := ""
	plantest.Must(readTable(plantest.WriteTempFile(t, "t.csv", "n\n1\n2\nn/a\n"), table.Options{Note: func(note string) { notes += note }}))
	plantest.AssertErrorContains(t, errors.New(notes), "t.csv:4", "n/a", "as text")
}

func TestSparkDirectories(t *testing.T) {
	directory := t.TempDir()
	plantest.AssertEqual(t, os.CopyFS(directory, fstest.MapFS{
		"_SUCCESS": {}, "k=007/part-0.csv": {Data: []byte("n\n1\n")}, "k=007/.part-0.csv.crc": {Data: []byte{0}}, "k=007/part-1.csv": {},
		"k=a%2Fb/part-0.csv": {Data: []byte("n\n2\n")}, "k=__HIVE_DEFAULT_PARTITION__/part-0.csv": {Data: []byte("n\n3\n")},
	}), nil)
	plantest.AssertEqual(t, plantest.Must(readTable(directory, table.Options{})), "n bigint, k string, (1, '007') (3, NULL) (2, 'a/b')")
	plantest.AssertEqual(t, os.Mkdir(filepath.Join(directory, "_delta_log"), 0o755), nil)
	for _, path := range []string{directory, directory + "/k=007", directory + "/*/*.csv"} {
		_, err := readTable(path, table.Options{})
		plantest.AssertErrorContains(t, err, "Delta table")
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(clean, false)
	f.Add("Title;\na;b\n1,5;1.2.2024\n", false)
	f.Add(`{"a":[1,2.5],"b":{"c":"2024-03-01"}}`+"\n"+`{"a":null,"b":3}`, true)
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		name := "t.csv"
		if isJSON {
			name = "t.jsonl"
		}
		path := plantest.WriteTempFile(t, name, text)
		table, err := table.Open(path, table.Options{}, dialect.Of(dialect.Spark), nil)
		if err != nil {
			return
		}
		if rows, err := table.Rows(); err != nil || int64(len(rows)) != table.Source.Len() {
			t.Errorf("a file of %d rows opens, and gives %d: %v", table.Source.Len(), len(rows), err)
		}
	})
}
