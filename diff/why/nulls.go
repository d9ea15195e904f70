package why

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

func newIsTrueTest(e logical.Expr) logical.Expr {
	return &logical.Compare{Op: logical.NullSafeEq, Left: e, Right: logical.True}
}

// toTwoValuedLogic rewrites e so that NULL equals NULL and differs from other values, and NOT is true of anything not true.
func toTwoValuedLogic(e logical.Expr) logical.Expr {
	switch e := e.(type) {
	case *logical.Logic:
		return logical.MapExpr(e, nil, toTwoValuedLogic)
	case *logical.Not:
		return &logical.Not{Arg: toTwoValuedLogic(e.Arg)}
	case *logical.Compare:
		switch same := (&logical.Compare{Op: logical.NullSafeEq, Left: e.Left, Right: e.Right}); e.Op {
		case logical.Eq:
			return same
		case logical.Ne:
			return &logical.Not{Arg: same}
		}
		return newIsTrueTest(e)
	default:
		return newIsTrueTest(e)
	}
}

// isNullSensitive reports whether e can be unknown where toTwoValuedLogic(e) is true.
func isNullSensitive(e logical.Expr) bool {
	switch e := e.(type) {
	case *logical.Logic:
		return slices.ContainsFunc(e.Args, isNullSensitive)
	case *logical.Not:
		sub, _ := e.Arg.(*logical.Subquery)
		_, isNullTest := e.Arg.(*logical.IsNull)
		return !isNullTest && (sub == nil || sub.Kind != logical.Exists)
	case *logical.Compare:
		isValue := func(e logical.Expr) bool {
			v, constant := logical.LiteralValue(logical.StripImplicitCasts(e))
			return constant && !v.IsNull()
		}
		return e.Op == logical.Ne || e.Op == logical.Eq && !isValue(e.Left) && !isValue(e.Right) && !logical.HasSubquery(e)
	default:
		return false
	}
}

// nullRelaxation is a version of a term that is also true where a NULL operand probably should not exclude a row.
type nullRelaxation struct {
	// witness is true where only the relaxed term is.
	relaxed, witness logical.Expr
	// column, if not nil, is the operand whose NULL the relaxed term accepts, and meaning what that NULL stands for.
	column  *logical.Column
	meaning string
}

// relaxNulls returns the nullRelaxation of term, one of terms, or nil if excluding NULLs is probably intended.
func (l *lineage) relaxNulls(term logical.Expr, terms []logical.Expr) *nullRelaxation {
	if isNullSensitive(term) {
		return &nullRelaxation{relaxed: toTwoValuedLogic(term), witness: newGuardedCondition(&logical.IsNull{Arg: term}, toTwoValuedLogic(term))}
	}
	if _, isComparison := term.(*logical.Compare); !isComparison {
		return nil
	}
	for _, b := range listBounds(term) {
		c, isColumn := stripCasts(b.limit).(*logical.Column)
		meaning := ""
		switch {
		case !isColumn:
		case b.op == logical.Eq && l.isFalseConstant(b.point, c):
			meaning = "false"
		case l.isOpenLimit(b, terms):
			meaning = "that the range is open"
		}
		if meaning != "" {
			isNull := &logical.IsNull{Arg: c}
			return &nullRelaxation{logical.Or(term, isNull), logical.And(isNull, logical.NotNull(b.point)), c, meaning}
		}
	}
	return nil
}

// isFalseConstant reports whether e is FALSE, or another spelling of it if flag is named like a flag.
func (l *lineage) isFalseConstant(e logical.Expr, flag *logical.Column) bool {
	v, isLiteral := logical.LiteralValue(stripCasts(e))
	return isLiteral && (v.Kind() == value.Bool && v.IsFalse() ||
		slices.Contains([]string{"0", "n", "no", "f", "false"}, strings.ToLower(v.String())) && l.hasName(flag, exclusionFlagName))
}

// newGuardedCondition returns test AND others, in which others are evaluated only if test is true.
func newGuardedCondition(test logical.Expr, others ...logical.Expr) logical.Expr {
	return &logical.Case{When: []logical.Expr{test}, Then: []logical.Expr{logical.And(others...)}, Else: logical.False, DataType: value.BoolType}
}

// formatNullSafeComparison returns the SQL in d that compares left and right for equality or inequality, with NULL equal to NULL.
func formatNullSafeComparison(d *dialect.Dialect, left, right string, op logical.CompareOp) string {
	switch {
	case d.Supports(dialect.IsDistinctFrom) && op == logical.Eq:
		return left + " IS NOT DISTINCT FROM " + right
	case d.Supports(dialect.IsDistinctFrom):
		return left + " IS DISTINCT FROM " + right
	}
	equality := left + " <=> " + right
	if d.IsTakesAnyOperand {
		equality = left + " IS " + right
	}
	if op == logical.Eq {
		return equality
	}
	return "NOT (" + equality + ")"
}

// describeNullComparison returns the diagnosis of term, a conjunct of operator that is unknown where r.relaxed is true.
func (w *analysis) describeNullComparison(operator logical.Plan, term logical.Expr, r *nullRelaxation) diagnosis {
	outcome, text := "the row is dropped", w.formatTerm(term)
	if _, isJoin := operator.(*logical.Join); isJoin {
		outcome = "the row has no match"
	}
	d := diagnosis{term: term, replacement: replaceTerm(operator, term, r.relaxed)}
	d.Cause, d.Operator = NullComparison, operator
	d.Description = text + " has a NULL operand, so it is unknown, not true, and " + outcome
	comparison, isComparison := term.(*logical.Compare)
	switch not, isNegation := term.(*logical.Not); {
	case r.column != nil:
		d.Description = w.formatSQL(r.column) + " is NULL, so " + text + " is unknown, not true, and " + outcome
		d.Advice = "if NULL means " + r.meaning + ", write (" + w.formatSQL(r.relaxed) + ")"
	case isComparison:
		d.Advice = "to keep these rows, write " + formatNullSafeComparison(w.dialect, w.formatSQL(comparison.Left), w.formatSQL(comparison.Right), comparison.Op)
	case isNegation && !logical.HasSubquery(not):
		d.Advice = "to keep these rows, write (" + w.formatSQL(not.Arg) + ") IS NOT TRUE"
	default:
		d.Advice = "to keep these rows, test the operands with IS NULL, or compare them as in " + formatNullSafeComparison(w.dialect, "a", "b", logical.Ne)
	}
	return d
}
