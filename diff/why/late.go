package why

import (
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// NewLateFindings returns the finding for rows, which a stream dropped at operator, or nil if rows is empty. Each row has the
// operator's columns and then the watermark.
func NewLateFindings(operator logical.Plan, rows []value.Row) []Finding {
	if len(rows) == 0 {
		return nil
	}
	return []Finding{{
		Cause: Late, Operator: operator, Location: lineIndex{}.newLocation(operator.Pos()), Stage: NoStage,
		Rows: int64(len(rows)), Examples: rows[:min(len(rows), diff.SampleRows)],
		Columns:     append(logical.ColumnFields(operator.Columns()), value.Field{Name: "watermark", Type: value.TimestampType}),
		Description: "these rows were older than the watermark when their batch arrived, so the stream dropped them",
		Advice:      "give the watermark a longer delay, or order the input by its event time",
	}}
}
