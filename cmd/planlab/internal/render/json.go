// Package render writes the command's output as JSON, DOT, HTML and JUnit XML, and the text that package report does not cover.
package render

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// WriteJSON writes v as one line of JSON.
func WriteJSON(w io.Writer, v any) error {
	// A struct value may repeat a field name, and an engine's text may be invalid UTF-8.
	encoder := jsontext.NewEncoder(w, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, v, json.Deterministic(true))
}

type jsonColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func newJSONColumns(columns []value.Field) []jsonColumn {
	out := make([]jsonColumn, len(columns))
	for i, c := range columns {
		out[i] = jsonColumn{c.Name, c.Type.String()}
	}
	return out
}

func encodeRows(columns []value.Field, rows []value.Row) jsontext.Value {
	out := []byte{'['}
	for i, row := range rows {
		if i > 0 {
			out = append(out, ',')
		}
		out = row.AppendJSON(out, func(c int) value.Type { return columns[c].Type })
	}
	return append(out, ']')
}

type jsonResult struct {
	Columns []jsonColumn   `json:"columns"`
	Rows    jsontext.Value `json:"rows"`
}

// WriteResultJSON writes columns, with the type names of dialect d, and rows.
func WriteResultJSON(w io.Writer, d *dialect.Dialect, columns []value.Field, rows []value.Row) error {
	result := jsonResult{newJSONColumns(columns), encodeRows(columns, rows)}
	for i, c := range columns {
		result.Columns[i].Type = d.FormatType(c.Type)
	}
	return WriteJSON(w, result)
}
