package render

import (
	"encoding/json/jsontext"
	"io"

	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/report"
)

type jsonCount struct {
	Rows   int64       `json:"rows"`
	Engine engine.Info `json:"engine,omitzero"`
}

type jsonTransfer struct {
	RowCount      int64 `json:"rows"`
	ChecksumCount int64 `json:"checksums"`
}

type jsonSample struct {
	Count  int64          `json:"count"`
	Sample jsontext.Value `json:"sample"`
}

type jsonChoice struct {
	Operator    string `json:"operator"`
	Description string `json:"what"`
	Advice      string `json:"advice"`
}

type jsonChange struct {
	Key   jsontext.Value `json:"key"`
	Cells []jsonCell     `json:"cells"`
}

type jsonCell struct {
	Column   string         `json:"column"`
	Expected jsontext.Value `json:"expected"`
	Actual   jsontext.Value `json:"actual"`
	Parts    []jsonPart     `json:"parts,omitempty"`
}

// jsonPart omits the value of a side that has no such part.
type jsonPart struct {
	Path     string         `json:"path"`
	Expected jsontext.Value `json:"expected,omitzero"`
	Actual   jsontext.Value `json:"actual,omitzero"`
}

type jsonColumnChanges struct {
	Column            string         `json:"column"`
	Count             int64          `json:"count"`
	LargestDifference jsontext.Value `json:"largest_difference"`
	ToNullCount       int64          `json:"to_null"`
	FromNullCount     int64          `json:"from_null"`
}

type jsonChanges struct {
	Count   int64               `json:"count"`
	Columns []jsonColumnChanges `json:"columns"`
	Sample  []jsonChange        `json:"sample"`
}

type jsonSampling struct {
	RunCount int            `json:"runs"`
	Column   string         `json:"column,omitempty"`
	Value    jsontext.Value `json:"value"`
}

type jsonDispute struct {
	Function  string           `json:"function"`
	Call      string           `json:"call"`
	Arguments []jsontext.Value `json:"arguments"`
	Expected  jsonCallResult   `json:"expected"`
	Actual    jsonCallResult   `json:"actual"`
}

// jsonCallResult has either a value or an error.
type jsonCallResult struct {
	Value jsontext.Value `json:"value,omitzero"`
	Error string         `json:"error,omitempty"`
}

type jsonReport struct {
	Verdict              diff.Verdict  `json:"verdict"`
	Engine               engine.Info   `json:"engine"`
	Expected             jsonCount     `json:"expected"`
	Actual               jsonCount     `json:"actual"`
	Columns              []jsonColumn  `json:"columns"`
	Missing              jsonSample    `json:"missing"`
	Extra                jsonSample    `json:"extra"`
	Changed              *jsonChanges  `json:"changed,omitempty"`
	Transfer             *jsonTransfer `json:"transferred,omitempty"`
	Blame                []string      `json:"blame"`
	BlameTogether        bool          `json:"blame_together,omitzero"`
	Operator             string        `json:"operator"`
	Line                 int32         `json:"line,omitzero"`
	PassesWithCheckpoint bool          `json:"checkpoint_cures,omitzero"`
	Rate                 float64       `json:"rate,omitzero"`
	Reproducer           string        `json:"reproducer"`
	ReproducerSQL        string        `json:"reproducer_sql,omitempty"`
	Operators            int           `json:"reproducer_operators,omitzero"`
	Rows                 int64         `json:"reproducer_rows,omitzero"`
	Plan                 string        `json:"plan,omitempty"`
	PlanWithout          string        `json:"plan_without,omitempty"`
	Incomplete           []diff.Stage  `json:"incomplete,omitempty"`
	IncompleteReason     string        `json:"incomplete_reason,omitempty"`
	View                 string        `json:"view,omitempty"`
	UncheckedViews       []string      `json:"unchecked_views,omitempty"`
	Reason               string        `json:"reason,omitempty"`
	Error                string        `json:"error,omitempty"`
	Choices              []jsonChoice  `json:"choices,omitempty"`
	Disputes             []jsonDispute `json:"disputes,omitempty"`
	Delegated            []string      `json:"delegated,omitempty"`
	Sampling             *jsonSampling `json:"never_reproduced,omitempty"`
	Notes                []string      `json:"notes,omitempty"`
}

func newJSONReport(r *diff.Report) jsonReport {
	out := jsonReport{
		Verdict: r.Verdict, Engine: r.Engine, Transfer: (*jsonTransfer)(r.Transfer),
		Expected: jsonCount{r.ExpectedCount, r.SideEngines[0]}, Actual: jsonCount{r.ActualCount, r.SideEngines[1]},
		Columns: newJSONColumns(r.Columns),
		Missing: jsonSample{r.Missing.Count, encodeRows(r.Columns, report.LocalizeSample(r, r.Missing))},
		Extra:   jsonSample{r.Extra.Count, encodeRows(r.Columns, report.LocalizeSample(r, r.Extra))},
		Blame:   []string{}, Reason: r.Reason, Notes: r.Notes, Changed: newJSONChanges(r), UncheckedViews: r.UncheckedViews,
		Disputes: newJSONDisputes(r), Delegated: r.Delegated,
	}
	if r.Err != nil {
		out.Error = r.Err.Error()
	}
	if s := r.Sampling; s != nil {
		out.Sampling = &jsonSampling{s.RunCount, s.Column, s.Value.AppendJSON(nil, value.AnyType)}
	}
	for _, c := range r.Choices {
		choice := jsonChoice{Description: c.Description, Advice: c.Advice}
		if c.Operator != nil {
			choice.Operator = logical.DescribeOperator(c.Operator)
		}
		out.Choices = append(out.Choices, choice)
		if out.Operator == "" {
			out.Operator = choice.Operator
		}
	}
	if d := r.Diagnosis; d != nil {
		out.Blame, out.BlameTogether = d.Blame, d.BlameIsCombination
		out.Incomplete, out.IncompleteReason = d.Incomplete, d.IncompleteReason
		out.Operator = ""
		if d.Operator != nil {
			out.Operator, out.Line = logical.DescribeOperator(d.Operator), d.Operator.Pos().Line
			out.View = d.Operator.Pos().ViewName()
		}
		out.PassesWithCheckpoint, out.Rate = d.PassesWithCheckpoint, d.Rate()
		out.Plan, out.PlanWithout = d.PlanWithBlameEnabled, d.PlanWithBlameDisabled
		// Text fails, leaving the reproducer empty, if the case is too large or reads tables stored in the engine.
		reproducer := corpus.Reproducer(r)
		out.Reproducer, _ = reproducer.Text()
		out.ReproducerSQL, _ = report.FormatReproducer(reproducer.Report)
		out.Operators, out.Rows = d.ReproducerSize()
	}
	return out
}

func newJSONDisputes(r *diff.Report) (disputes []jsonDispute) {
	for _, d := range r.Disputes {
		out := jsonDispute{
			Function: d.Function, Call: d.SQL,
			Expected: newJSONCallResult(d.Expected, d.ResultType), Actual: newJSONCallResult(d.Actual, d.ResultType),
		}
		for i, argument := range d.Arguments {
			out.Arguments = append(out.Arguments, argument.AppendJSON(nil, d.ArgumentTypes[i]))
		}
		disputes = append(disputes, out)
	}
	return disputes
}

func newJSONCallResult(result logical.CallResult, t value.Type) jsonCallResult {
	if result.Err != nil {
		return jsonCallResult{Error: result.Err.Error()}
	}
	return jsonCallResult{Value: result.Value.AppendJSON(nil, t)}
}

func newJSONChanges(r *diff.Report) *jsonChanges {
	if r.Changed.Count == 0 {
		return nil
	}
	out := &jsonChanges{Count: r.Changed.Count}
	for _, c := range r.Changed.Columns {
		out.Columns = append(out.Columns, jsonColumnChanges{
			r.Columns[c.Column].Name, c.Count, c.LargestDifference.AppendJSON(nil, value.AnyType), c.ToNullCount, c.FromNullCount,
		})
	}
	for _, change := range r.Changed.Sample {
		entry := jsonChange{Key: change.Key.AppendJSON(nil, value.AnyType.ItemType)}
		for _, cell := range change.Cells {
			c := r.Columns[cell.Column]
			encoded := jsonCell{Column: c.Name, Expected: cell.Expected.AppendJSON(nil, c.Type), Actual: cell.Actual.AppendJSON(nil, c.Type)}
			for _, part := range cell.Parts {
				encoded.Parts = append(encoded.Parts, jsonPart(part))
			}
			entry.Cells = append(entry.Cells, encoded)
		}
		out.Sample = append(out.Sample, entry)
	}
	return out
}

// WriteReportJSON writes the diff report r.
func WriteReportJSON(w io.Writer, r *diff.Report) error { return WriteJSON(w, newJSONReport(r)) }
