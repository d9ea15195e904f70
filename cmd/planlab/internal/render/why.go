package render

import (
	"encoding/json/jsontext"
	"io"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/report"
)

// NewWhySection returns the section of r for a page, which omits nothing.
func NewWhySection(r *why.Report, notes ...string) *report.Section {
	s := report.NewWhySection(r, report.WhyOptions{ShowAll: true, ShowOperators: true, Notes: notes})
	s.Label, s.Style = "without findings", report.Bold
	if len(r.Findings) > 0 {
		s.Label, s.Style = "with findings", report.Failure
	}
	return s
}

// jsonLocation is an operator and its position. In a model, Line and Column refer to the compiled SQL, and File and FileLine
// to the source file if the line is there.
type jsonLocation struct {
	Operator string `json:"operator"`
	View     string `json:"view,omitempty"`
	Model    string `json:"model,omitempty"`
	Line     int32  `json:"line"`
	Column   int32  `json:"column"`
	File     string `json:"file,omitempty"`
	FileLine int32  `json:"file_line,omitzero"`
	SQL      string `json:"sql,omitempty"`
}

func newJSONLocation(operator logical.Plan, l why.Location) jsonLocation {
	out := jsonLocation{Operator: logical.DescribeOperator(operator), View: l.ViewName(), Line: l.Line, Column: l.Column, SQL: l.SourceLine}
	if l.CallSite != nil {
		out.File, out.FileLine = l.CallSite.File, l.Line
	}
	if l.StoredView != nil && l.StoredView.Model != nil {
		out.View, out.Model = "", l.StoredView.Model.Name
		out.File, out.FileLine = l.StoredView.Model.LocateLine(l.Line)
	}
	return out
}

type jsonWhyFinding struct {
	Cause why.Cause `json:"cause"`
	jsonLocation
	Stage       string         `json:"stage,omitempty"`
	Rows        int64          `json:"rows"`
	Columns     []jsonColumn   `json:"columns"`
	Examples    jsontext.Value `json:"examples"`
	Description string         `json:"what"`
	Advice      string         `json:"advice"`
	Effect      string         `json:"effect,omitempty"`
	IsWeak      bool           `json:"weak,omitzero"`
}

// jsonWhyStage has null counts if the result did not need all rows of the stage. Inputs are indexes of other stages.
type jsonWhyStage struct {
	Name    string        `json:"name"`
	Kind    why.StageKind `json:"kind"`
	Owner   string        `json:"owner,omitempty"`
	Inputs  []int         `json:"inputs"`
	RowsIn  *int64        `json:"in"`
	RowsOut *int64        `json:"out"`
}

// jsonRowChange is an operator that changed the row count. Only an event of a followed row has a reason and values.
type jsonRowChange struct {
	jsonLocation
	RowsIn  int64                     `json:"in"`
	RowsOut int64                     `json:"out"`
	Reason  string                    `json:"reason,omitempty"`
	Values  map[string]jsontext.Value `json:"values,omitzero"`
}

type jsonTrail struct {
	Table  string          `json:"table"`
	Row    jsontext.Value  `json:"row"`
	Events []jsonRowChange `json:"events"`
	Copies int64           `json:"copies"`
}

type jsonExpectation struct {
	Predicate string `json:"predicate"`
	Rows      int64  `json:"rows"`
	Summary   string `json:"summary"`
}

type jsonWhy struct {
	Rows        int64            `json:"rows"`
	Findings    []jsonWhyFinding `json:"findings"`
	Stages      []jsonWhyStage   `json:"stages"`
	Drops       []jsonRowChange  `json:"drops"`
	Gains       []jsonRowChange  `json:"gains"`
	Funnel      []jsonLine       `json:"funnel"`
	Expectation *jsonExpectation `json:"expected,omitzero"`
	Trails      []jsonTrail      `json:"followed,omitempty"`
	Notes       []string         `json:"notes,omitempty"`
}

// WriteWhyJSON writes the findings, row counts and row traces of r, and notes.
func WriteWhyJSON(w io.Writer, r *why.Report, notes ...string) error {
	return WriteJSON(w, newJSONWhy(r, notes))
}

func newJSONWhy(r *why.Report, notes []string) jsonWhy {
	out := jsonWhy{Rows: r.Rows, Drops: newJSONRowChanges(r.Drops), Gains: newJSONRowChanges(r.Gains), Funnel: newJSONLines(r.Funnel), Notes: notes}
	for _, f := range r.Findings {
		finding := jsonWhyFinding{
			Cause: f.Cause, jsonLocation: newJSONLocation(f.Operator, f.Location), Rows: f.Rows, Columns: newJSONColumns(f.Columns),
			Examples: encodeRows(f.Columns, f.Examples), Description: f.Description, Advice: f.Advice, Effect: f.Effect, IsWeak: f.IsWeak,
		}
		if f.Stage != why.NoStage {
			finding.Stage = r.Stages[f.Stage].Name
		}
		out.Findings = append(out.Findings, finding)
	}
	for i, s := range r.Stages {
		stage := jsonWhyStage{Name: s.Name, Kind: s.Kind, Inputs: s.Inputs}
		if s.Owner != i {
			stage.Owner = r.Stages[s.Owner].Name
		}
		if s.Counted {
			stage.RowsIn, stage.RowsOut = &s.RowsIn, &s.RowsOut
		}
		out.Stages = append(out.Stages, stage)
	}
	if e := r.Expectation; e != nil {
		out.Expectation = &jsonExpectation{e.Predicate, e.Rows, e.Summary}
	}
	for _, trail := range r.Trails {
		out.Trails = append(out.Trails, newJSONTrail(trail))
	}
	return out
}

func newJSONRowChanges(changes []why.Change) (out []jsonRowChange) {
	for _, c := range changes {
		out = append(out, jsonRowChange{jsonLocation: newJSONLocation(c.Operator, c.Location), RowsIn: c.RowsIn, RowsOut: c.RowsOut})
	}
	return out
}

func newJSONTrail(trail why.Trail) jsonTrail {
	row := trail.Row.AppendJSON(nil, func(c int) value.Type { return trail.Columns[c].Type })
	out := jsonTrail{Table: trail.Table, Row: row, Copies: trail.Copies}
	for _, e := range trail.Events {
		values := map[string]jsontext.Value{}
		for _, v := range e.Values {
			values[v.Name] = v.Value.AppendJSON(nil, value.AnyType)
		}
		out.Events = append(out.Events, jsonRowChange{newJSONLocation(e.Operator, e.Location), e.In, e.Out, e.Reason, values})
	}
	return out
}
