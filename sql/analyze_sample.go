package sql

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// analyzeSample returns a plan whose legal answers include every sample: an unordered limit, or a random filter.
func (f *fromAnalyzer) analyzeSample(t *ast.Sample, preceding []binding) (logical.Plan, []binding) {
	input, bindings := f.analyzeTable(t.Input, preceding)
	position := f.resolvePos(t.Pos)
	if t.RowCount != nil {
		return &logical.Limit{Input: input, Count: f.evaluateRowCount(t.RowCount, logical.NoLimit), Position: position}, bindings
	}
	percent := f.evaluateConstant(t.Percent).Value
	if !percent.Kind().IsNumber() || !(percent.Float() >= 0 && percent.Float() <= 100) {
		f.failf(t.Percent.Position(), "the percentage of a sample must be a number from 0 to 100, got %s", percent.Quoted())
	}
	if percent.Float() == 100 {
		return input, bindings
	}
	fraction := &logical.Literal{Value: value.NewFloat(percent.Float() / 100), DataType: value.DoubleType}
	isSelected := f.bindCompare(t.Pos, logical.Lt, f.bindCall(t.Pos, "random"), fraction)
	return &logical.Filter{Input: input, Cond: isSelected, Position: position}, bindings
}
