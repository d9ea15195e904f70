package naive

import (
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd"
)

func (c *compiler) compileDistinct(p logical.Plan, in stage) stage {
	representatives := c.newRepresentativeChooser(p, in.cols)
	return stage{in.cols, func(outer row) *dataset {
		return in.rows(outer).ReduceByKey(c.env.Dialect.Collation.AppendRowKey, representatives.chooseRow)
	}}
}

func (c *compiler) compileSetOp(p *logical.SetOp, required logical.ColumnSet) stage {
	if p.Kind != logical.Union || !p.All {
		required = p.Cols
	}
	var cols []*logical.Column
	inputs := make([]stage, len(p.Inputs))
	for i, input := range p.Inputs {
		var sources []*logical.Column
		cols, sources = selectRequired(p.Cols, input.Columns(), required)
		inputs[i] = c.projectStage(c.compilePlan(input, sources), sources)
	}
	if p.Kind != logical.Union {
		return c.compileIntersectOrExcept(p, inputs[0], inputs[1])
	}
	union := stage{cols, func(outer row) *dataset {
		parts := make([]*dataset, len(inputs))
		for i, in := range inputs {
			parts[i] = in.rows(outer)
		}
		return rdd.Union(parts...)
	}}
	if p.All {
		return union
	}
	return c.compileDistinct(p, union)
}

func (c *compiler) compileIntersectOrExcept(p *logical.SetOp, left, right stage) stage {
	key, representatives := c.env.Dialect.Collation.AppendRowKey, c.newRepresentativeChooser(p, p.Cols)
	return stage{p.Cols, func(outer row) *dataset {
		return rdd.Cogroup(left.rows(outer), right.rows(outer), key, key).FlatMap(func(g rdd.Groups[row, row]) []row {
			l, r := len(g.Left), len(g.Right)
			if !p.All {
				l, r = min(l, 1), min(r, 1)
			}
			rows, copies := slices.Concat(g.Left, g.Right), min(l, r)
			if p.Kind == logical.Except {
				copies = max(l-r, 0)
			}
			if copies > 1 && representatives.recordIfDifferent(rows...) { // each copy may use any representative
				c.recordChoice(p, RepresentativeChoice, nil, true)
			}
			return representatives.chooseRows(rows, copies)
		})
	}}
}
