package table_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/table"
)

// writeDirectory returns a new directory that has the files in contents, by path.
func writeDirectory(t *testing.T, contents map[string]string) string {
	t.Helper()
	files, directory := fstest.MapFS{}, t.TempDir()
	for path, content := range contents {
		files[path] = &fstest.MapFile{Data: []byte(content)}
	}
	plantest.AssertEqual(t, os.CopyFS(directory, files), nil)
	return directory
}

// assertTable checks the result of readTable.
func assertTable(t *testing.T, path string, options table.Options, expected string) {
	t.Helper()
	if actual, err := readTable(path, options); actual != expected || err != nil {
		t.Errorf("%s: got %q with error %v, expected %q", filepath.Base(path), actual, err, expected)
	}
}

func assertReadError(t *testing.T, path string, options table.Options, substrings ...string) {
	t.Helper()
	_, err := readTable(path, options)
	plantest.AssertErrorContains(t, err, substrings...)
}

func TestTextFormats(t *testing.T) {
	backslash, marker := table.Options{Escape: `\`}, table.Options{NullValues: []string{`\N`}}
	for _, c := range []struct {
		name, content string
		options       table.Options
		expected      string
	}{
		{"escapes.csv", "s\n" + `"say \"hi\""` + "\n" + `"x,\\"` + "\n" + `a\\b` + "\n" + `"\a,"` + "\n" + `""` + "\n" + `"\"` + "\n" + `\""`, backslash,
			`s string, ('say "hi"') ('x,\') ('a\\b') ('\a,') ('') ('"` + "\n" + `"')`},
		{"doubled.csv", "s\n" + `"a\""b"`, table.Options{Escape: `"`}, `s string, ('a\"b')`},
		{"marker.csv", "n,s\n\\N,\\N\n1,\"\\N\"\n,\n", marker, `n bigint, s string, (NULL, NULL) (1, '\N') (NULL, '')`},
		{"markers.csv", "n,s\nNA,\n1,x\n", table.Options{NullValues: []string{"NA", ""}}, "n bigint, s string, (NULL, NULL) (1, 'x')"},
		{"quoted-marker.csv", "\"n\"\n\"\\N\"\n\"1\"\n", marker, "n bigint, (NULL) (1)"},
		{"cr.csv", "n,s\r1,\"a\rb\"\r2,c\r\n3,d\r", table.Options{}, "n bigint, s string, (1, 'a\rb') (2, 'c') (3, 'd')"},
		{"cr-in-header.csv", "\"a\rb\",s\n1,x\ry\n", table.Options{}, "a\rb bigint, s string, (1, 'x\ry')"},
		{"cr.txt", "a\r\rb\r", table.Options{}, "value string, ('a') ('') ('b')"},
		{"cr.jsonl", "{\"n\":1}\r{\"n\":2}\r", table.Options{}, "n bigint, (1) (2)"},
		{"array.json", "\ufeff [\n {\"n\": 1},\n {\"n\": 2, \"a\": [[3]]}\n]\n", table.Options{}, "n bigint, a array<array<bigint>>, (1, NULL) (2, [[3]])"},
		{"indented.json", "{\n \"n\": 1\n}\n{\n \"n\": 2\n}", table.Options{}, "n bigint, (1) (2)"},
	} {
		assertTable(t, plantest.WriteTempFile(t, c.name, c.content), c.options, c.expected)
	}
}

func TestBadTextFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"t.csv", "s\n" + `"say \"hi\""`, `--escape '\'`},
		{"t.csv", "s\n" + `"a\""`, `--escape '\'`},
		{"t.csv", "a,b\r1,2\r3\r", "t.csv:3"},
		{"t.json", "[\n{\"a\":1},\n {\"a\":}]", "t.json:3: column 7"},
		{"t.json", "[{\"a\":1},\n 2]", "t.json:2: column 2: each line or array element"},
		{"t.json", `[{"a":1},null]`, "one JSON object"},
		{"t.json", `[{"a":1}`, "unexpected EOF"},
		{"t.json", `[{"a":1},]`, "t.json:1"},
		{"t.json", `[{"a":1}]]`, "t.json:1"},
		{"t.json", `[{"a":` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + "}]", "100 deep"},
		{"t.csv.zst", "n\n1\n", "t.csv.zst"},
		{"t.csv.bz2", "n\n1\n", "t.csv.bz2"},
	} {
		assertReadError(t, plantest.WriteTempFile(t, c[0], c[1]), table.Options{}, c[2])
	}
}

func compressZstd(text string, options ...zstd.EOption) string {
	var compressed bytes.Buffer
	writer := plantest.Must(zstd.NewWriter(&compressed, options...))
	plantest.Must(writer.Write([]byte(text)))
	plantest.Must(0, writer.Close())
	return compressed.String()
}

func TestCompression(t *testing.T) {
	const expected = "n bigint, (1) (2)"
	assertTable(t, "testdata/rows.csv.bz2", table.Options{}, expected)
	compressed := compressZstd("n\n1\n2\n")
	assertTable(t, plantest.WriteTempFile(t, "t.csv.ZST", compressed), table.Options{}, expected)
	assertReadError(t, plantest.WriteTempFile(t, "t.csv.zst", compressed[:len(compressed)-5]), table.Options{}, "unexpected EOF")

	rows := table.Rows{Columns: []value.Field{{Name: "n", Type: value.BigIntType}}, Source: logical.MemoryRows{{value.NewInt(1)}, {value.NewInt(2)}}}
	path := filepath.Join(t.TempDir(), "t.jsonl.zst")
	plantest.AssertEqual(t, table.Write(path, rows, table.WriteOptions{}), nil)
	assertTable(t, path, table.Options{}, expected)
	for _, name := range []string{"t.csv.bz2", "t.xlsx", "t.arrow"} {
		plantest.AssertErrorContains(t, table.CheckOutput(name, true), "must end in")
	}
}

func TestDecompressionLimits(t *testing.T) {
	const frameWith256MiBWindow = "\x28\xb5\x2f\xfd\x00\x90\x09\x00\x00x"
	assertReadError(t, plantest.WriteTempFile(t, "t.txt.zst", frameWith256MiBWindow), table.Options{}, "window size")
	if testing.Short() {
		t.Skip("the other cases decompress 64 MiB")
	}
	long := strings.Repeat(compressZstd(strings.Repeat("x", 1<<20)), 3*table.MaxLineBytes>>20)
	assertReadError(t, plantest.WriteTempFile(t, "t.json.zst", compressZstd(`[{"a":"`)+long), table.Options{}, "longer than")
	assertReadError(t, plantest.WriteTempFile(t, "t.tsv.zst", compressZstd("a\n")+long), table.Options{}, "t.tsv.zst:2", "longer than")
}

func TestLineEndsAcrossSplits(t *testing.T) {
	const rowCount = logical.SplitRows + 10
	var text strings.Builder
	text.WriteString("n\r")
	for i := range rowCount {
		fmt.Fprint(&text, i, [...]string{"\r", "\r\n"}[i%2])
	}
	opened := plantest.Must(table.Open(plantest.WriteTempFile(t, "t.csv", text.String()), table.Options{}, dialect.Of(dialect.Spark), nil))
	rows := plantest.Must(opened.Rows())
	plantest.AssertEqual(t, [2]int{opened.Source.SplitCount(), len(rows)}, [2]int{2, rowCount})
	plantest.AssertEqual(t, rows[rowCount-1][0].Int(), rowCount-1)
}

func formatSparkPartName(index int) string {
	return fmt.Sprintf("part-%05d-0b4f2c1e-7d3a-4c55-9e21-6f0a8b7c9d10-c000.csv", index)
}

func TestSparkCSV(t *testing.T) {
	writeParts := func(parts ...string) string {
		contents := map[string]string{"_SUCCESS": ""}
		for i, part := range parts {
			contents[formatSparkPartName(i)] = part
		}
		return writeDirectory(t, contents)
	}
	textOnly := writeParts("ann,x\nbob,y\n")
	assertReadError(t, textOnly, table.Options{}, "--header-row 0")
	assertTable(t, textOnly, table.Options{NoHeader: true}, "_c0 string, _c1 string, ('ann', 'x') ('bob', 'y')")
	assertTable(t, textOnly, table.Options{HeaderRow: 1}, "ann string, x string, ('bob', 'y')")
	assertReadError(t, writeParts("ann,\nbob,1\n"), table.Options{}, "--header-row 0")
	assertTable(t, writeParts("s\nx\n", "", "s\ny\n"), table.Options{}, "s string, ('x') ('y')")

	escaped := writeParts("n,s\n" + `1,"a\\,b"`)
	assertReadError(t, escaped, table.Options{}, "--escape")
	assertTable(t, escaped, table.Options{Escape: `\`}, `n bigint, s string, (1, 'a\,b')`)
	assertTable(t, escaped, table.Options{Escape: `"`}, `n bigint, s string, (1, 'a\\,b')`)

	declared := []logical.TableColumn{{Name: "name", Type: value.TextType}, {Name: "kind", Type: value.TextType}}
	opened := plantest.Must(table.Open(textOnly, table.Options{NoHeader: true}, dialect.Of(dialect.Spark), declared))
	plantest.AssertEqual(t, plantest.FormatRows(plantest.Must(opened.Rows())), "('ann', 'x') ('bob', 'y')")
}

func TestEmptySparkOutput(t *testing.T) {
	spark, declared := dialect.Of(dialect.Spark), []logical.TableColumn{{Name: "n", Type: value.IntType}}
	for _, contents := range []map[string]string{
		{"_SUCCESS": ""}, {"_SUCCESS": "", "part-0.csv": ""}, {"_SUCCESS": "", "part-0.json": ""},
		{"_SUCCESS": "", "part-0.csv.zst": compressZstd("", zstd.WithZeroFrames(true))},
	} {
		directory := writeDirectory(t, contents)
		assertTable(t, directory, table.Options{}, "")
		opened := plantest.Must(table.Open(directory, table.Options{}, spark, declared))
		plantest.AssertEqual(t, [2]int{len(opened.Columns), int(opened.Source.Len())}, [2]int{1, 0})

		own := table.NewOperand(directory, plantest.Must(table.Open(directory, table.Options{}, spark, nil)))
		matched := plantest.Must(table.OpenMatchingTypes(own, table.NewOperand("", opened), table.Options{}, spark))
		plantest.AssertEqual(t, matched.Columns[0].Name, "n")
	}
	assertReadError(t, t.TempDir(), table.Options{}, "no data files")
	assertReadError(t, plantest.WriteTempFile(t, "t.csv", ""), table.Options{}, "no header")
}
