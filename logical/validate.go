package logical

import (
	"errors"
	"fmt"
	"slices"

	"github.com/planlab/planlab/logical/value"
)

// Validate checks that p is well formed: each referenced column is in scope, no operator outputs a column twice, and
// the inputs of each operator are compatible. It does not validate views.
func Validate(p Plan) error { return validateInScope(p, nil) }

// ValidateGraph is Validate for p and for each view that it depends on.
func ValidateGraph(p Plan) (err error) {
	for _, view := range CollectViews(p) {
		err = errors.Join(err, Validate(view.Plan))
	}
	return errors.Join(err, Validate(p))
}

func validateInScope(p Plan, outer ColumnSet) error {
	visible := slices.Clip(outer)
	for i, in := range Inputs(p) {
		scope := outer
		switch p := p.(type) {
		case *Join:
			if p.Lateral {
				scope = visible
			}
		case *Recursive:
			if i == 1 {
				scope = outer.With(p.Work)
			}
		default: // the inputs of other operators do not see each other
		}
		if err := validateInScope(in, scope); err != nil {
			return err
		}
		visible = append(visible, in.Columns()...)
	}
	err := checkOperator(p)
	var check func(Expr) Expr
	check = func(e Expr) Expr {
		switch e := e.(type) {
		case *Column:
			if !visible.Contains(e) {
				err = fmt.Errorf("column %s is not an output of any input", ExprString(e))
			}
		case *Subquery:
			err = errors.Join(err, checkSubquery(e), validateInScope(e.Plan, visible))
		default: // only the operands need validation
		}
		return MapExpr(e, nil, check)
	}
	MapPlan(p, nil, check)
	if err != nil {
		return fmt.Errorf("%s: %w", DescribeOperator(p), err)
	}
	return nil
}

func checkSubquery(s *Subquery) error {
	if width := len(s.Plan.Columns()); s.Kind == Scalar && width != 1 || s.Kind == Any && width != len(s.Operands) {
		return fmt.Errorf("subquery has an invalid column count of %d", width)
	}
	return nil
}

func checkOperator(p Plan) error {
	cols := p.Columns()
	for i, c := range cols {
		if slices.Contains(cols[:i], c) {
			return fmt.Errorf("duplicate output column %s", ExprString(c))
		}
	}
	switch p := p.(type) {
	case *ViewRef:
		if len(p.Ordinals) > 0 && slices.Max(p.Ordinals) >= len(p.View.Plan.Columns()) {
			return fmt.Errorf("column ordinal %d is out of range for view %s", slices.Max(p.Ordinals), p.View.Name)
		}
	case *Filter:
		return checkCondition(p.Cond)
	case *Join:
		if shared := ColumnSet(p.Left.Columns()).Intersect(p.Right.Columns()); len(shared) > 0 {
			return fmt.Errorf("both inputs output column %s", ExprString(shared[0]))
		}
		return checkCondition(p.Cond)
	case *SetOp, *Recursive:
		for _, in := range Inputs(p) {
			if len(in.Columns()) != len(cols) {
				return fmt.Errorf("input has %d columns, expected %d", len(in.Columns()), len(cols))
			}
		}
	case *Scan, *Values, *Project, *Aggregate, *Window, *Distinct, *Sort, *Limit, *Generate, *WorkScan:
	}
	return nil
}

func checkCondition(e Expr) error {
	if t := e.Type(); t.Kind != value.Bool {
		return fmt.Errorf("condition has type %s, expected boolean", t)
	}
	return nil
}
