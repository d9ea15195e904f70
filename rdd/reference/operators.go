package reference

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

func (s scope) evaluateJoin(p *logical.Join) (rows []row) {
	leftColumns, rightColumns := p.Left.Columns(), p.Right.Columns()
	predicate := s.compileExprs(slices.Concat(leftColumns, rightColumns), p.Cond)
	var rightRows []row
	if !p.Lateral {
		rightRows = s.evaluatePlan(p.Right)
	}
	rightMatched := map[int]bool{}
	for _, left := range s.evaluatePlan(p.Left) {
		if p.Lateral {
			rightRows = s.bindRow(leftColumns, left).evaluatePlan(p.Right)
		}
		s.countSteps(len(rightRows))
		var matches []row
		for i, right := range rightRows {
			if pair := slices.Concat(left, right); predicate(pair)[0].IsTrue() {
				matches = append(matches, pair)
				rightMatched[i] = true
			}
		}
		switch matched := len(matches) > 0; p.Kind {
		case logical.Inner, logical.Left, logical.Right, logical.Full:
			rows = append(rows, matches...)
			if !matched && (p.Kind == logical.Left || p.Kind == logical.Full) {
				rows = append(rows, slices.Concat(left, make(row, len(rightColumns))))
			}
		case logical.Semi, logical.Anti:
			if matched == (p.Kind == logical.Semi) {
				rows = append(rows, left)
			}
		case logical.Mark:
			rows = append(rows, slices.Concat(left, row{value.NewBool(matched)}))
		}
	}
	for i, right := range rightRows {
		if !rightMatched[i] && (p.Kind == logical.Right || p.Kind == logical.Full) {
			rows = append(rows, slices.Concat(make(row, len(leftColumns)), right))
		}
	}
	return rows
}

func (s scope) evaluateSetOp(p *logical.SetOp) (rows []row) {
	if p.Kind == logical.Union {
		for _, input := range p.Inputs {
			rows = append(rows, s.evaluatePlan(input)...)
		}
		if !p.All {
			rows = s.removeDuplicates(rows)
		}
		return rows
	}
	leftRows, rightRows := s.evaluatePlan(p.Inputs[0]), s.evaluatePlan(p.Inputs[1])
	if !p.All {
		leftRows = s.removeDuplicates(leftRows)
	}
	// Each right row matches at most one left row.
	for _, left := range leftRows {
		i := s.findRow(rightRows, left)
		if i >= 0 {
			rightRows = slices.Delete(rightRows, i, i+1)
		}
		if (i >= 0) == (p.Kind == logical.Intersect) {
			rows = append(rows, left)
		}
	}
	return rows
}

func (s scope) evaluateLimit(p *logical.Limit) (rows []row) {
	layout := p.Input.Columns()
	compare := s.compileOrder(layout, p.Order)
	_, groups := s.groupRows(s.evaluatePlan(p.Input), s.compileExprs(layout, p.PartitionBy...))
	for _, group := range groups {
		var selected []row
		for i, r := range s.sortRows(group, layout, p.Order) {
			hasCapacity := p.Count == logical.NoLimit || int64(len(selected)) < p.Count
			isTie := p.WithTies && len(selected) > 0 && compare(selected[len(selected)-1], r) == 0
			if int64(i) >= p.Offset && (hasCapacity || isTie) {
				selected = append(selected, r)
			}
		}
		rows = append(rows, selected...)
	}
	return rows
}

func (s scope) evaluateGenerate(p *logical.Generate) (rows []row) {
	appendRow := func(input row, ordinal, element value.Value) {
		s.countSteps(1)
		if p.Ordinal != nil {
			input = slices.Concat(input, row{ordinal})
		}
		rows = append(rows, slices.Concat(input, row{element}))
	}
	computeElements := s.newCompiler(p.Input.Columns()).CompileElements(p.Array)
	for _, r := range s.evaluatePlan(p.Input) {
		elements := computeElements(r, s.outerRow)
		for i := range elements.Len {
			appendRow(r, value.NewInt(i), elements.At(i))
		}
		if elements.Len == 0 && p.Outer {
			appendRow(r, value.Value{}, value.Value{})
		}
	}
	return rows
}

func (s scope) evaluateRecursive(p *logical.Recursive) (rows []row) {
	candidates := s.evaluatePlan(p.Anchor)
	for {
		var workTable []value.Value
		for _, r := range candidates {
			if p.All || s.findRow(rows, r) < 0 {
				rows = append(rows, r)
				workTable = append(workTable, value.NewList(value.Struct, r))
			}
		}
		if len(workTable) == 0 {
			return rows
		}
		candidates = s.bindRow([]*logical.Column{p.Work}, row{value.NewList(value.Array, workTable)}).evaluatePlan(p.Step)
	}
}
