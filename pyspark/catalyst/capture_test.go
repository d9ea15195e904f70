package catalyst

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
)

// capture is one line of the output of testdata/capture.py.
type capture struct {
	Name   string                 `json:"name"`
	Export jsontext.Value         `json:"export"`
	Inputs map[int]jsontext.Value `json:"inputs"`
	Rows   jsontext.Value         `json:"rows"`
}

// TestUpdateCaptures records the captures of the PySpark release in $PLANLAB_TEST_PYSPARK, if -update is set.
func TestUpdateCaptures(t *testing.T) {
	if !*plantest.Update {
		t.Skip("-update is not set")
	}
	command := exec.Command(os.Getenv("PLANLAB_TEST_PYSPARK"), "testdata/capture.py")
	command.Stdin, command.Stderr = strings.NewReader(ExporterSource), os.Stderr
	lines := plantest.Must(command.Output())
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	plantest.Must(writer.Write(lines))
	plantest.AssertEqual(t, writer.Close(), nil)
	release := plantest.Must(Decode(parseCaptures(lines)["joins"].Export)).Release
	plantest.AssertEqual(t, os.WriteFile("testdata/spark-"+release+".jsonl.gz", compressed.Bytes(), 0o644), nil)
}

func parseCaptures(lines []byte) map[string]*capture {
	captures := map[string]*capture{}
	for line := range bytes.Lines(lines) {
		c := &capture{}
		plantest.Must(c, json.Unmarshal(line, c))
		captures[c.Name] = c
	}
	return captures
}

func readCaptures(path string) map[string]*capture {
	reader := plantest.Must(gzip.NewReader(bytes.NewReader(plantest.Must(os.ReadFile(path)))))
	return parseCaptures(plantest.Must(io.ReadAll(reader)))
}

const latestCaptures = "testdata/spark-4.1.2.jsonl.gz"

// forEachRelease runs test on the captures of each recorded release.
func forEachRelease(t *testing.T, test func(t *testing.T, captures map[string]*capture)) {
	paths := plantest.Must(filepath.Glob("testdata/*.jsonl.gz"))
	if len(paths) < 2 {
		t.Fatalf("got the captures %v, expected those of at least 2 releases", paths)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, readCaptures(path)) })
	}
}

func parseRows(data jsontext.Value, columns []value.Field) (rows []value.Row, err error) {
	list, err := parseValue(data, value.ArrayType(value.NestedType(value.Struct, columns...)))
	for _, row := range list.Items() {
		rows = append(rows, row.Items())
	}
	return rows, err
}

func (c *capture) openInput(input *Input) (*logical.Table, error) {
	table := &logical.Table{Name: input.Name}
	for _, column := range input.Columns {
		table.Columns = append(table.Columns, logical.TableColumn{Name: column.Name, Type: column.Type})
	}
	if c.Inputs[input.Node] == nil {
		return table.WithRows(nil), nil
	}
	rows, err := parseRows(c.Inputs[input.Node], input.Columns)
	return table.WithRows(rows), err
}

func (c *capture) importPlan(t *testing.T, options Options) *Plan {
	t.Helper()
	options.OpenInput = c.openInput
	p, err := Import(t.Context(), plantest.Must(Decode(c.Export)), options)
	if err == nil {
		err = logical.ValidateGraph(p.Query.Plan)
	}
	if err != nil {
		t.Fatalf("%s: %v", c.Name, err)
	}
	return p
}

func (c *capture) getRows(q *logical.Query) []value.Row {
	return plantest.Must(parseRows(c.Rows, logical.ColumnFields(q.Columns())))
}

// recordedEngine returns rows for query, and runs any other query on the built-in engine.
type recordedEngine struct {
	engine.Engine
	query *logical.Query
	rows  []value.Row
}

func (e recordedEngine) Run(ctx context.Context, q *logical.Query, disabled ...string) (*logical.Result, error) {
	if q.Plan != e.query.Plan {
		return e.Engine.Run(ctx, q, disabled...)
	}
	return &logical.Result{Columns: logical.ColumnFields(q.Columns()), Rows: e.rows}, nil
}

// assertVerdict fails t unless expected is the verdict on rows as the result of q.
func assertVerdict(t *testing.T, q *logical.Query, rows []value.Row, expected diff.Verdict) {
	t.Helper()
	r := diff.Check(t.Context(), recordedEngine{plantest.NewBuiltin(), q, rows}, q, diff.Options{})
	if r.Verdict != expected || r.Sampling != nil {
		t.Errorf("verdict is %s, expected %s: %s %v\nnaive path: %s\nSpark:      %s",
			r.Verdict, expected, r.Reason, r.Err, plantest.FormatRows(r.ExpectedRows), plantest.FormatRows(rows))
	}
}

// describeInputs returns the class of each input of p that is not a leaf, with the reason.
func describeInputs(p *Plan) (descriptions []string) {
	for _, operator := range p.Operators {
		if operator.Reason != "" {
			descriptions = append(descriptions, fmt.Sprintf("%s: %s", operator.Class, operator.Reason))
		}
	}
	return descriptions
}
