package why

import (
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// observeCasts records the input and output of each numeric cast in the keys of s. It returns functions that report the
// findings.
func (w *analysis) observeCasts(m *joinStats, s *joinSide) (reporters []func()) {
	for i, key := range s.keys {
		input := s.plan
		if c, ok := key.(*logical.Column); ok {
			d := w.definitions[w.findOrigin(c)]
			if project, ok := d.operator.(*logical.Project); ok {
				key, input = d.sources[0], project.Input
			}
		}
		if cast, ok := key.(*logical.Cast); ok && cast.To.Kind.IsNumber() && cast.To.Kind != value.Bool {
			pairs := w.addRecorder(input, []logical.Expr{cast.Arg, cast})
			reporters = append(reporters, func() { w.reportLossyCast(m, s, pairs, m.keys[i].term) })
		}
	}
	return reporters
}

// isChangedByCast reports whether after, the result of casting before to a number, has another numeric value.
func isChangedByCast(before, after value.Value) bool {
	input, isNumber := value.ParseDecimal(strings.TrimSpace(before.String()))
	output, _ := value.ParseDecimal(after.String())
	return !isNumber && before.Kind() == value.Text || isNumber && !value.Bytewise.Equal(input, output)
}

func (w *analysis) reportLossyCast(m *joinStats, s *joinSide, pairs *recorder, term logical.Expr) {
	affectedRows := newEvidence(pairs.exprs)
	affectedRows.columns[1].Name = "as " + pairs.exprs[1].Type().String()
	firstInputs := map[uint64]value.Value{}
	for pair := range pairs.forEachRow {
		before, after := pair[0], pair[1]
		if before.IsNull() || before.IsInt() && after.Kind() == value.Float && max(before.Int(), -before.Int()) < 1<<24 {
			continue
		}
		// A changed key matters only if it has a match or is NULL.
		if !after.IsNull() && len(m.keys) == 1 {
			if n, _ := m.countKeyMatches(s, pair[1:]); n == 0 {
				continue
			}
		}
		hash := m.collation.Hash(0, after)
		if first, seen := firstInputs[hash]; after.IsNull() || isChangedByCast(before, after) || seen && before.Kind() == value.Text && !first.Equal(before) {
			affectedRows.addRow(pair)
		} else if !seen {
			firstInputs[hash] = before
		}
	}
	w.report(affectedRows, diagnosis{Finding: Finding{
		Cause: LossyCast, Operator: m.operator,
		Description: "the cast of " + w.formatSQL(pairs.exprs[0]) + " to " + w.dialect.CastName(pairs.exprs[1].Type()) +
			" changes these keys, so that they match rows that they should not, or none",
		Advice: "compare the keys in a type that holds both exactly, such as text",
	}, term: term})
}

// findParsedText returns the text that e converts to another type, or nil.
func findParsedText(e logical.Expr) logical.Expr {
	var text logical.Expr
	switch e := e.(type) {
	case *logical.Cast:
		text = e.Arg
	case *logical.Call:
		if name := e.Fn.Traits().Name; len(e.Args) > 0 && (strings.Contains(name, "to_date") || strings.Contains(name, "to_timestamp")) {
			text = e.Args[0]
		}
	default:
	}
	if text == nil || text.Type().Kind != value.Text || e.Type().Kind == value.Text || len(logical.CollectColumnRefs(text)) == 0 {
		return nil
	}
	return text
}

// observeFailedConversions observes the rows that term drops because it compares text that could not be converted, and became NULL.
func (w *analysis) observeFailedConversions(f *logical.Filter, term logical.Expr) {
	for _, b := range listBounds(term) {
		conversion, input := b.point, f.Input
		if c, ok := conversion.(*logical.Column); ok {
			d := w.definitions[w.findOrigin(c)]
			if project, ok := d.operator.(*logical.Project); ok {
				conversion, input = d.sources[0], project.Input
			}
		}
		text := findParsedText(conversion)
		if text == nil || !logical.ColumnSet(input.Columns()).ContainsAll(logical.CollectColumnRefs(text)) || logical.IsVolatile(text) {
			continue
		}
		hasFailed := newGuardedCondition(&logical.IsNull{Arg: conversion}, &logical.Compare{Op: logical.Ne, Left: text, Right: logical.TextLiteral("")})
		w.reportWhere(input, hasFailed, logical.CollectColumnRefs(text), func() diagnosis {
			return diagnosis{Finding: Finding{
				Cause: LossyCast, Operator: f, Advice: "clean these values, or parse them in the format that they have",
				Description: w.formatSQL(conversion) + " is NULL for these values, so " + w.formatTerm(term) + " is unknown, and the row is dropped",
			}, term: term}
		})
	}
}
