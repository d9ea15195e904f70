package pyspark

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/pyspark/internal/remote"
)

// fileWrite is a write to the files of a directory or of a table.
type fileWrite struct {
	// writer is the Java DataFrameWriter. directory is empty for a table that does not exist yet, and table for a path.
	writer           remote.Value
	directory, table string
	// existingFiles are those before the write. err is the reason that they are unknown.
	existingFiles []string
	err           error

	// The remaining fields are set after the write. options has lower-case keys.
	format           string
	options          map[string]string
	partitionColumns []string
}

// maxListedFiles bounds the entries of a directory that is read back.
const maxListedFiles = 20_000

// prepareWrite reads the input files, and lists the files that already exist where the action writes.
func (c *actionCheck) prepareWrite() {
	if !c.SkipsUserCode || len(c.listUserCode()) == 0 {
		_ = c.loadInputs(func(in *input) bool { return in.fileBytes >= 0 }) // an input that fails is read again after the write
	}
	if c.event.Receiver != "DataFrameWriter" || c.event.Method == "jdbc" {
		return
	}
	arguments := c.event.Strings
	w := &fileWrite{writer: c.channel.Action().Call("get_writer"), table: cmp.Or(arguments["name"], arguments["tableName"])}
	c.write = w
	if w.err = c.readWriterOptions(); w.err != nil {
		return
	}
	w.directory = cmp.Or(arguments["path"], w.options["path"])
	if w.table != "" {
		w.directory, _ = c.getTableMetadata().Call("location").Call("toString").Decode[string]() // it fails for a new table
	}
	if w.directory != "" && !strings.Contains(w.directory, "jdbc:") {
		w.existingFiles, w.err = c.listFiles(w.directory)
	}
}

func (c *actionCheck) getTableMetadata() remote.Value {
	return c.session.Run(c.ctx, "getTableMetadata", c.write.table)
}

// decodeScalaCollection returns a Scala map or sequence of strings as a T.
func (c *actionCheck) decodeScalaCollection[T any](collection remote.Value) (decoded T, err error) {
	text, err := c.session.Bridge.Call("formatJSON", collection).Decode[string]()
	if err == nil {
		err = json.Unmarshal([]byte(text), &decoded)
	}
	return decoded, err
}

func (c *actionCheck) readWriterField(name string) remote.Value {
	return c.session.Bridge.Call("readField", c.write.writer, name)
}

func (c *actionCheck) readWriterOptions() (err error) {
	c.write.options, err = c.decodeScalaCollection[map[string]string](c.readWriterField("extraOptions"))
	return err
}

// listFiles returns the URIs of the data files under directory, in ascending order.
func (c *actionCheck) listFiles(directory string) (files []string, err error) {
	text, err := c.session.Run(c.ctx, "listFiles", directory, maxListedFiles).Decode[string]()
	for file := range strings.Lines(text) {
		if name := path.Base(file); !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") {
			files = append(files, strings.TrimSuffix(file, "\n"))
		}
	}
	slices.Sort(files)
	return files, err
}

// resolveDestination sets the directory, the format, the options and the partition columns of c.write. It returns the schema
// under which the files were written.
func (c *actionCheck) resolveDestination() (schema remote.Value, err error) {
	w := c.write
	schema = c.exporter.Call("getPlan", c.export.Root).Call("schema")
	if err := c.readWriterOptions(); err != nil {
		return schema, err
	}
	if w.table == "" {
		w.format, err = c.readWriterField("source").Decode[string]()
		if err != nil || w.format == "" {
			w.format, err = c.session.Spark.Call("conf").Call("get", "spark.sql.sources.default").Decode[string]()
		}
		w.partitionColumns, _ = c.decodeScalaCollection[[]string](c.readWriterField("partitioningColumns").Call("get")) // it may be None
		return schema, err
	}
	table := c.getTableMetadata()
	var errs [5]error
	var tableSchema, ownSchema string
	w.directory, errs[0] = table.Call("location").Call("toString").Decode[string]()
	w.format, errs[1] = table.Call("provider").Call("get").Decode[string]()
	w.partitionColumns, errs[2] = c.decodeScalaCollection[[]string](table.Call("partitionColumnNames"))
	tableSchema, errs[3] = c.session.Bridge.Call("formatRawSchema", table.Call("schema")).Decode[string]()
	ownSchema, errs[4] = c.session.Bridge.Call("formatRawSchema", schema).Decode[string]()
	if errors.Join(errs[:]...) != nil || !isBinaryFormat(strings.ToLower(w.format)) {
		return schema, errors.New("the table is not a Parquet or ORC table of the session catalog")
	}
	if tableSchema != ownSchema || strings.Contains(tableSchema, "char(") {
		return schema, errors.New("Spark may have converted the rows to the table's columns") //nolint:staticcheck // a proper noun
	}
	return schema, nil
}

func isBinaryFormat(format string) bool { return format == "parquet" || format == "orc" }

// writeIDPattern matches the identifier that all files of one write have in their names.
var writeIDPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// globSyntaxPattern matches a character that must be escaped in a path that Spark reads.
var globSyntaxPattern = regexp.MustCompile(`[][{}*?\\]`)

// readWrittenFiles returns the rows of the files that the action added. Its error is errNotAnAction if Spark ignored the write.
func (c *actionCheck) readWrittenFiles() (actualRows, error) {
	w := c.write
	if w.err != nil {
		return actualRows{}, w.err
	}
	schema, err := c.resolveDestination()
	if err != nil {
		return actualRows{}, err
	}
	w.format = strings.ToLower(w.format)
	if !isBinaryFormat(w.format) && !slices.Contains([]string{"json", "csv", "text"}, w.format) || w.directory == "" {
		return actualRows{}, fmt.Errorf("the format is %s", w.format)
	}
	files, err := c.listFiles(w.directory)
	if err != nil {
		return actualRows{}, err
	}
	writeIDs := map[string]bool{}
	files = slices.DeleteFunc(files, func(file string) bool {
		_, existed := slices.BinarySearch(w.existingFiles, file)
		return existed
	})
	for _, file := range files {
		writeIDs[writeIDPattern.FindString(path.Base(file))] = true
	}
	switch {
	case len(files) == 0 && c.hasIgnoreMode():
		return actualRows{}, errNotAnAction
	case len(files) == 0:
		return actualRows{}, errors.New("the write added no file")
	case len(writeIDs) > 1:
		return actualRows{}, errors.New("another write added files at the same time")
	}
	options := maps.Clone(w.options)
	delete(options, "path")
	options["basepath"] = w.directory
	for i, file := range files {
		files[i] = globSyntaxPattern.ReplaceAllString(file, `\$0`)
	}
	if w.format == "csv" {
		options["multiline"] = "true"
	}
	dataFrame := c.session.Run(c.ctx, "readFiles", w.format, schema, options, files)
	var names []string
	for _, column := range c.query.Columns() {
		names = append(names, c.dialect.QuoteName(column.Name))
	}
	dataFrame = c.session.Run(c.ctx, "selectExpressions", dataFrame, names) // Spark moves the partition columns to the end
	return actualRows{source: WrittenRows, isUnordered: true, dataFrame: dataFrame}, dataFrame.Err()
}

func (c *actionCheck) hasIgnoreMode() bool {
	return slices.ContainsFunc([]string{"mode", "curmode"}, func(field string) bool {
		mode, _ := c.readWriterField(field).Call("toString").Decode[string]() // each release has one of the fields
		return mode == "Ignore"
	})
}

// neutralOptions are the options of a text format that do not affect how rows, integers and booleans are read back.
var neutralOptions = []string{"path", "header", "compression", "timestampformat", "timestampntzformat", "dateformat", "timezone"}

// listExactColumns returns the indexes of the columns whose values the files certainly preserve. ok is false if they may not
// even preserve the number of rows. expectedRows is nil if the rows are not in memory.
func (w *fileWrite) listExactColumns(columns []*logical.Column, expectedRows []value.Row) (indexes []int, ok bool) {
	isBinary := isBinaryFormat(w.format)
	for name := range w.options {
		if !isBinary && !slices.Contains(neutralOptions, name) {
			return nil, false
		}
	}
	hasCSVSyntax := func(v value.Value) bool { return strings.ContainsAny(v.Text(), "\\\"\r\n\x00") }
	for i, column := range columns {
		t := column.DataType
		isPartition := slices.ContainsFunc(w.partitionColumns, func(name string) bool { return strings.EqualFold(name, column.Name) })
		if w.format == "csv" && (t.Kind == value.Text || t.Kind == value.Binary) &&
			(expectedRows == nil || slices.ContainsFunc(expectedRows, func(row value.Row) bool { return hasCSVSyntax(row[i]) })) {
			return nil, false
		}
		hasTime := t.ContainsKind(value.Date) || t.ContainsKind(value.Instant) || t.ContainsKind(value.Timestamp)
		if t.Kind == value.Bool || t.Kind == value.Int || t.Kind == value.Decimal || isBinary && !isPartition && !hasTime {
			indexes = append(indexes, i)
		}
	}
	skipsEmptyLines := w.format == "text" || w.format == "csv" && len(columns)-len(w.partitionColumns) == 1
	return indexes, !skipsEmptyLines
}

// reviewWrittenRows returns the report and the rows to use in place of r, a verdict other than Same on written. A format may
// alter values, as timestampFormat does, so only the columns that it preserves can refute the write. A rerun supplies the others.
func (c *actionCheck) reviewWrittenRows(r *diff.Report, written actualRows) (*diff.Report, actualRows) {
	if c.write == nil || r.Verdict == diff.Undetermined && r.Err == nil && !r.IsFunctionDispute() {
		return r, written
	}
	columns := c.query.Columns()
	indexes, ok := c.write.listExactColumns(columns, r.ExpectedRows)
	if ok && len(indexes) == len(columns) && r.Verdict == diff.Different {
		return r, written
	}
	rerun := c.newRerun(c.exporter.Call("getPlan", c.export.Root))
	rerun.isUnordered = true
	rerunReport := c.judgeRows(rerun)
	const note = "the written files do not read back as the same values, which their format allows, so the verdict is about a rerun"
	if !ok || rerunReport.Verdict == diff.Different || rerunReport.Verdict == diff.Error {
		if rerunReport.Verdict != diff.Different {
			c.notes = append(c.notes, note)
		}
		return rerunReport, rerun
	}
	var exact []*logical.Column
	var names []string
	for _, index := range indexes {
		exact, names = append(exact, columns[index]), append(names, c.dialect.QuoteName(columns[index].Name))
	}
	written.dataFrame = c.session.Run(c.ctx, "selectExpressions", written.dataFrame, names)
	partial := c.compareRows(c.query.ForSubplan(logical.SelectColumns(c.query.Plan, exact)), written)
	switch partial.Verdict {
	case diff.Different:
		return partial, written
	case diff.Error:
		c.notes = append(c.notes, note)
	default:
		c.notes = append(c.notes, note+". The files were checked for "+strings.Join(slices.Insert(names, 0, "their row count"), ", "))
	}
	return rerunReport, rerun
}
