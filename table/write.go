package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/planlab/planlab/internal/atomicfile"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Rows is a result to write. Its source may have more columns, after these.
type Rows struct {
	Columns []value.Field
	Source  logical.Source
}

// NewRows returns a result that is in memory.
func NewRows(result *logical.Result) Rows {
	return Rows{result.Columns, logical.MemoryRows(result.Rows)}
}

// toTable returns the rows as a table with unique column names.
func (r Rows) toTable() *logical.Table {
	t := &logical.Table{Source: r.Source}
	for i, name := range makeUniqueNames(r.Columns) {
		t.Columns = append(t.Columns, logical.TableColumn{Name: name, Type: r.Columns[i].Type})
	}
	return t
}

// forEachRow calls write for each row, until it fails.
func (r Rows) forEachRow(write func(value.Row) error) (err error) {
	scanErr := r.toTable().ForEachRow(func(row value.Row) bool {
		err = write(row)
		return err == nil
	})
	return cmp.Or(err, scanErr)
}

// WriteOptions adjust how rows are written.
type WriteOptions struct {
	// Overwrite allows an existing file to be replaced.
	Overwrite bool
	// ExactCSV writes text that a spreadsheet could run as a formula unescaped, and instants in UTC with a Z.
	ExactCSV bool
	// Zone is the session's time zone, in which CSV shows instants unless ExactCSV is set. If it is nil they are written exactly.
	Zone *time.Location
	// Note, if set, is called with a message if cells were escaped.
	Note func(string)
}

func newExistsError(path string) error {
	return fmt.Errorf("%s exists; give --overwrite to replace it", path)
}

// CheckOutput returns the error with which Write would reject path, without writing.
func CheckOutput(path string, overwrite bool) error {
	if f, known := extensions[getExtension(path)]; !known || f != csvFormat && f != jsonFormat && f != parquetFormat {
		return fmt.Errorf("%s: an output file must end in .csv, .tsv, .jsonl or .parquet", path)
	}
	if isCompressed(path) && findCompression(path).newWriter == nil {
		return fmt.Errorf("%s: a compressed output file must end in .gz or .zst", path)
	}
	if _, err := os.Lstat(path); err == nil && !overwrite {
		return newExistsError(path)
	}
	return nil
}

// Write writes rows in the format that the extension of path selects. The file is created atomically.
func Write(path string, result Rows, options WriteOptions) error {
	if err := CheckOutput(path, options.Overwrite); err != nil {
		return err
	}
	write := func(w io.Writer) error {
		switch extensions[getExtension(path)] {
		case parquetFormat:
			return writeResultParquet(w, result)
		case jsonFormat:
			return writeJSONLines(w, result)
		}
		if getExtension(path) == ".csv" {
			return WriteCSV(w, result, ',', options)
		}
		return WriteCSV(w, result, '\t', options)
	}
	err := atomicfile.Write(path, options.Overwrite, func(w io.Writer) error {
		if !isCompressed(path) {
			return write(w)
		}
		compressor, err := findCompression(path).newWriter(w)
		if err != nil {
			return err
		}
		return errors.Join(write(compressor), compressor.Close())
	})
	if errors.Is(err, fs.ErrExist) {
		return newExistsError(path)
	}
	return err
}

// formatInstantsInUTC replaces each instant in v by its text in UTC with a Z, which reads back as an instant in any time zone.
func formatInstantsInUTC(v value.Value) value.Value {
	if v.Kind() == value.Instant {
		return value.NewText(v.String() + "Z")
	}
	if v.Kind() < value.Array || !containsValue(v, func(item value.Value) bool { return item.Kind() == value.Instant }) {
		return v
	}
	items := slices.Clone(v.Items())
	for i, item := range items {
		items[i] = formatInstantsInUTC(item)
	}
	return value.NewList(v.Kind(), items)
}

func isInvalidText(v value.Value) bool { return v.Kind() == value.Text && !utf8.ValidString(v.Text()) }

// makeUniqueNames adds a numeric suffix to repeated column names, since a file's columns are matched by name.
func makeUniqueNames(columns []value.Field) []string {
	list := getFieldNames(columns)
	for i := range list {
		for n := 2; slices.ContainsFunc(list[:i], func(other string) bool { return strings.EqualFold(other, list[i]) }); n++ {
			list[i] = fmt.Sprint(columns[i].Name, "_", n)
		}
	}
	return list
}

func writeJSONLines(w io.Writer, result Rows) error {
	fields := slices.Clone(result.Columns)
	for i, name := range makeUniqueNames(fields) {
		fields[i].Name = name
	}
	object := value.NestedType(value.Struct, fields...)
	var line []byte
	return result.forEachRow(func(row value.Row) error {
		if i := slices.IndexFunc(row, func(v value.Value) bool { return containsValue(v, isInvalidText) }); i >= 0 {
			return fmt.Errorf("column %s has text that is not UTF-8, which JSON cannot represent; cast it to binary", fields[i].Name)
		}
		line = append(formatInstantsInUTC(value.NewList(value.Struct, row)).AppendJSON(line[:0], object), '\n')
		_, err := w.Write(line)
		return err
	})
}
