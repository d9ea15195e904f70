package sqlengine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// maxIsolatedFailures is the number of failed calls after which the rest of an evaluation is skipped.
const maxIsolatedFailures = 32

// evaluation is the state of one call of EvaluateCalls or EvaluateAggregates.
type evaluation struct {
	dialect     *dialect.Dialect
	call        *logical.CallTemplate
	resultType  value.Type
	isAggregate bool
	description callDescription
	// inputs holds the argument rows of each result: one row for a scalar call, and a group for an aggregate.
	inputs       [][]value.Row
	results      []logical.CallResult
	failureCount int
}

// evaluateBatches returns the result for each of v.inputs, with one statement for each batch unless a call fails.
func (e *Engine) evaluateBatches(ctx context.Context, v *evaluation) ([]logical.CallResult, error) {
	v.results = make([]logical.CallResult, len(v.inputs))
	err := e.withReadOnlySession(ctx, v.dialect, func() (err error) {
		v.description, err = e.describeCall(ctx, v.dialect, v.call)
		if _, isDataError := errors.AsType[*logical.DataError](err); isDataError { // a literal argument is invalid
			for i := range v.results {
				v.results[i].Err = err
			}
			return nil
		}
		var pending, emptyGroups []int
		for i, rows := range v.inputs {
			if len(rows) == 0 {
				emptyGroups = append(emptyGroups, i)
			} else {
				pending = append(pending, i)
			}
		}
		if err == nil && len(emptyGroups) > 0 {
			err = e.evaluateOrBisect(ctx, v, emptyGroups[:1])
			for _, i := range emptyGroups {
				v.results[i] = v.results[emptyGroups[0]]
			}
		}
		for err == nil && len(pending) > 0 {
			count := e.flavor.delegation.countBatchInputs(len(pending), func(i int) []value.Row { return v.inputs[pending[i]] })
			err = e.evaluateOrBisect(ctx, v, pending[:count])
			pending = pending[count:]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return v.results, nil
}

// countBatchInputs returns how many of inputCount inputs, from the first, fit in one statement. It is at least 1.
func (traits *delegation) countBatchInputs(inputCount int, getRows func(int) []value.Row) int {
	rowCount, byteCount := 0, 0
	for i := range inputCount {
		for _, row := range getRows(i) {
			rowCount++
			byteCount += estimateEncodedBytes(row)
		}
		if rowCount > traits.maxBatchRows || byteCount > traits.maxBatchBytes {
			return max(i, 1)
		}
	}
	return inputCount
}

// evaluateOrBisect sets v.results at indexes. If the statement fails, it bisects indexes to isolate the calls that fail.
func (e *Engine) evaluateOrBisect(ctx context.Context, v *evaluation, indexes []int) error {
	if v.failureCount >= maxIsolatedFailures {
		for _, i := range indexes {
			v.results[i].Err = logical.ErrNotEvaluated
		}
		return nil
	}
	err := e.evaluateBatch(ctx, v, indexes)
	if err == nil || isEngineFailure(ctx, err) {
		return err
	}
	if len(indexes) == 1 {
		v.failureCount++
		v.results[indexes[0]] = logical.CallResult{Err: &logical.DataError{Cause: err.Error()}}
		if unmodelled, ok := errors.AsType[*logical.UnmodelledError](err); ok {
			v.results[indexes[0]].Err = unmodelled
		}
		return nil
	}
	if err := e.evaluateOrBisect(ctx, v, indexes[:len(indexes)/2]); err != nil {
		return err
	}
	return e.evaluateOrBisect(ctx, v, indexes[len(indexes)/2:])
}

// evaluateBatch sets v.results at indexes with one statement.
func (e *Engine) evaluateBatch(ctx context.Context, v *evaluation, indexes []int) error {
	var rows []value.Row
	var slab value.Slab
	argTypes, needsOrder := v.call.ArgTypes, e.flavor.delegation.needsExplicitOrder
	isNumbered := v.isAggregate && needsOrder != nil && needsOrder(v.dialect, v.call)
	if isNumbered { // the last column is the row's sequence number
		argTypes = append(slices.Clip(argTypes), value.IntType)
	}
	for position, i := range indexes {
		for _, args := range v.inputs[i] {
			row := slab.New(len(argTypes) + 1)
			row[0] = value.NewInt(int64(position))
			copy(row[1:], args)
			if isNumbered {
				row[len(argTypes)] = value.NewInt(int64(len(rows)))
			}
			rows = append(rows, row)
		}
	}
	output, from := e.formatCall(v.dialect, v.call), e.formatFrom(v.dialect, argTypes, rows)
	if isNumbered {
		output = sql.InsertAggregateOrder(v.call, output, getColumnName(len(argTypes)))
	}
	expected := []value.Field{{Type: value.IntType}}
	switch {
	case v.description.isTableFunction:
		outputs := make([]string, len(v.resultType.Fields()))
		for i, field := range v.resultType.Fields() {
			outputs[i], _ = e.formatOutput(v.dialect, tableFunctionAlias+"."+v.dialect.QuoteName(field.Name), field.Type)
		}
		output, from = strings.Join(outputs, ", "), formatTableFunctionJoin(from, output)
		fallthrough
	case v.description.expandsStruct:
		expected = append(expected, v.resultType.Fields()...)
	default:
		var outputType value.Type
		output, outputType = e.formatOutput(v.dialect, output, v.resultType)
		expected = append(expected, value.Field{Type: outputType})
	}
	index, grouping := indexColumn, ""
	if len(rows) == 0 {
		index = "0"
	} else if v.isAggregate {
		grouping = " GROUP BY " + indexColumn
	}
	result, err := e.queryRecoverably(ctx, "SELECT "+index+", "+output+from+grouping, expected)
	if err != nil {
		return err
	}
	return v.storeResults(indexes, result.Rows, len(expected))
}

// storeResults sets v.results at indexes from rows, each of which has columnCount columns and starts with a position in indexes.
func (v *evaluation) storeResults(indexes []int, rows []value.Row, columnCount int) error {
	var sets [][]value.Value
	if v.description.ReturnsSet {
		sets = make([][]value.Value, len(indexes))
	} else if len(rows) != len(indexes) {
		return &logical.UnmodelledError{Feature: fmt.Sprintf("a call of %s that returns %d rows for %d", v.call.Name, len(rows), len(indexes))}
	}
	for _, row := range rows {
		if len(row) != columnCount || row[0].Int() < 0 || row[0].Int() >= int64(len(indexes)) {
			return &logical.UnmodelledError{Feature: fmt.Sprintf("the result row %s of %s", row, v.call.Name)}
		}
		position, item := row[0].Int(), row[1]
		if v.description.expandsStruct {
			item = value.NewList(value.Struct, row[1:])
		}
		if v.description.ReturnsSet {
			sets[position] = append(sets[position], item)
		} else {
			v.results[indexes[position]].Value = item
		}
	}
	for position, items := range sets {
		v.results[indexes[position]].Value = value.NewList(value.Array, items)
	}
	return nil
}
