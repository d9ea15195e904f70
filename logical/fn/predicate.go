package fn

import (
	"fmt"
	"slices"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// coerceComparisonOperands returns l and r with the implicit casts of a comparison in d. Exact numbers need no cast.
func coerceComparisonOperands(d *dialect.Dialect, l, r logical.Expr) (logical.Expr, logical.Expr) {
	l, r = ConditionToValue(d, l), ConditionToValue(d, r)
	lt, rt := l.Type(), r.Type()
	switch {
	case isCustomType(lt) || isCustomType(rt):
		return coerceCustomOperands(d, l, r)
	case hasCollation(l) || hasCollation(r):
		return coerceCollatedOperands(d, l, r)
	case d.DynamicTyping:
		return applyAffinity(l, rt), applyAffinity(r, lt)
	case lt.Kind == value.Text && rt.Kind == value.Text:
		return stripPadding(d, l, r), stripPadding(d, r, l)
	case lt.Kind == value.Null || rt.Kind == value.Null, isExact(lt) && isExact(rt), lt.Kind == value.Float && rt.Kind == value.Float:
		return l, r
	case rt.Kind == value.Text:
		r, l = coerceComparisonOperands(d, r, l)
		return l, r
	}
	t, ok := getCommonType(d, lt, rt)
	switch {
	case isUntypedLiteral(d, l):
		t, ok = rt, true
		if t.Kind == value.Decimal && d.Decimals == dialect.Unbounded {
			t = number
		}
	case lt.Kind == value.Text:
		t, ok = getTextComparisonType(d, rt)
	case d.DatesAreNumbers && isTime(lt) != isTime(rt) && coerceToNumber(d, l) != nil && coerceToNumber(d, r) != nil:
		return coerceComparisonOperands(d, coerceToNumber(d, l), coerceToNumber(d, r))
	case !ok && d.MixedBranchesAreText && lt.Kind.IsNumber() && rt.Kind.IsNumber():
		t, ok = double, true
	}
	if !ok {
		throwBindError("cannot compare %s with %s", lt, rt)
	}
	return Coerce(l, t), Coerce(r, t)
}

// applyAffinity applies to e the affinity of the other side of a comparison, by SQLite's rules.
func applyAffinity(e logical.Expr, other value.Type) logical.Expr {
	ownType := e.Type()
	constant, isConstant := logical.LiteralValue(e)
	switch {
	case !other.Affinity:
		return e
	case other.Kind.IsNumber() && (!ownType.Affinity || !ownType.Kind.IsNumber()) && (!isConstant || constant.Kind() == value.Text):
		return &logical.Cast{Arg: e, To: number, Mode: logical.Store}
	case other.Kind == value.Text && !ownType.Affinity && (!isConstant || constant.Kind().IsNumber()):
		return &logical.Cast{Arg: e, To: text, Mode: logical.Store}
	default:
		return e
	}
}

// stripPadding removes the trailing spaces of e if CHAR(n) semantics ignore them in a comparison with other.
func stripPadding(d *dialect.Dialect, e, other logical.Expr) logical.Expr {
	_, isLiteral := e.(*logical.Literal)
	_, otherIsLiteral := other.(*logical.Literal)
	ownType, otherType := e.Type(), other.Type()
	trims := ownType.FixedLength && (otherType.FixedLength || otherIsLiteral || d.CharToTextTrims) ||
		otherType.FixedLength && (isLiteral || d.CharToTextTrims && ownType.Length > 0)
	if !d.PadsChar || !trims {
		return e
	}
	return &logical.Cast{Arg: e, To: unpaddedCharType, Mode: logical.Implicit}
}

// unpaddedCharType is CHAR with no length. A cast to it removes trailing spaces.
var unpaddedCharType = value.Type{Kind: value.Text, FixedLength: true}

func bindComparison(d *dialect.Dialect, op logical.CompareOp, l, r logical.Expr) logical.Expr {
	l, r = coerceComparisonOperands(d, l, r)
	return &logical.Compare{Op: op, Left: l, Right: r}
}

// BindCompare returns the comparison l op r, with implicit casts.
func BindCompare(d *dialect.Dialect, op logical.CompareOp, l, r logical.Expr) (e logical.Expr, err error) {
	defer abort.Catch(&err)
	return bindComparison(d, op, l, r), nil
}

// comparesRealByOperator reports whether operands[0] IN (operands[1:]) has a 32-bit float, and fewer than two items
// that read no column. PostgreSQL then compares each item by the = operator, and does not look for a common type.
func comparesRealByOperator(operands []logical.Expr) bool {
	constantCount := 0
	for _, item := range operands[1:] {
		if len(logical.CollectColumnRefs(item)) == 0 {
			constantCount++
		}
	}
	return constantCount < 2 && slices.ContainsFunc(operands, func(e logical.Expr) bool { return e.Type() == value.RealType })
}

// BindIn returns arg IN (list).
func BindIn(d *dialect.Dialect, arg logical.Expr, list []logical.Expr) (e logical.Expr, err error) {
	defer abort.Catch(&err)
	all := append([]logical.Expr{arg}, list...)
	sameKind := func(e logical.Expr) bool {
		t := e.Type()
		return t.Kind == arg.Type().Kind || t.Kind == value.Null || isExact(t) && isExact(arg.Type())
	}
	comparesEach := d.StringNumberCoercion == dialect.AsDouble || d.DynamicTyping || d.RealAbsorbsBranches && comparesRealByOperator(all)
	if slices.ContainsFunc(all, hasCollation) {
		return bindCollatedIn(d, all), nil
	}
	if !comparesEach && !comparesEachItem(all) && slices.ContainsFunc(list, func(e logical.Expr) bool { return !sameKind(e) }) {
		unifyTypes(d, all)
		return &logical.InList{Arg: all[0], List: all[1:]}, nil
	}
	lefts, rights := make([]logical.Expr, len(list)), make([]logical.Expr, len(list))
	for i, item := range list {
		if d.DynamicTyping { // the list's items have no affinity
			item = ConditionToValue(d, item)
			lefts[i], rights[i] = ConditionToValue(d, arg), applyAffinity(stripAffinity(item), arg.Type())
		} else {
			lefts[i], rights[i] = coerceComparisonOperands(d, arg, item)
		}
	}
	switch {
	case len(list) == 0:
		return logical.False, nil
	case !slices.ContainsFunc(lefts, func(l logical.Expr) bool { return !logical.EqualExprs(l, lefts[0]) }):
		return &logical.InList{Arg: lefts[0], List: rights}, nil
	}
	for i := range lefts {
		lefts[i] = &logical.Compare{Left: lefts[i], Right: rights[i]}
	}
	return logical.Or(lefts...), nil
}

func stripAffinity(e logical.Expr) logical.Expr {
	if !e.Type().Affinity {
		return e
	}
	return &logical.Cast{Arg: e, To: anyType, Mode: logical.Implicit}
}

func bindSearchedCase(d *dialect.Dialect, when, then []logical.Expr, otherwise logical.Expr) logical.Expr {
	when = slices.Clone(when)
	for i, w := range when {
		when[i] = coerceToBool(d, w)
		if when[i] == nil {
			throwBindError("the WHEN condition must be a boolean, got type %s", w.Type())
		}
	}
	if otherwise == nil {
		otherwise = logical.NullLiteral(value.NullType)
	}
	branches := append(slices.Clone(then), otherwise)
	if t := otherwise.Type(); d.CharToTextTrims && t.Kind == value.Text && !isUntypedLiteral(d, otherwise) { // ELSE determines the type
		branches = append([]logical.Expr{otherwise}, then...)
		t = unifyTypes(d, branches)
		return &logical.Case{When: when, Then: branches[1:], Else: branches[0], DataType: t}
	}
	t := unifyTypes(d, branches)
	return &logical.Case{When: when, Then: branches[:len(then)], Else: branches[len(then)], DataType: t}
}

// BindCase returns a searched CASE. otherwise may be nil.
func BindCase(d *dialect.Dialect, when, then []logical.Expr, otherwise logical.Expr) (e logical.Expr, err error) {
	defer abort.Catch(&err)
	return bindSearchedCase(d, when, then, otherwise), nil
}

// BindQuantified returns the predicate (operands) op ANY (plan).
func BindQuantified(d *dialect.Dialect, op logical.CompareOp, operands []logical.Expr, plan logical.Plan) (s *logical.Subquery, err error) {
	defer abort.Catch(&err)
	cols := plan.Columns()
	if len(cols) != len(operands) {
		throwBindError("the subquery has %d columns, expected %d", len(cols), len(operands))
	}
	operands, items, cast := slices.Clone(operands), logical.PassThroughItems(cols), false
	for i, c := range cols {
		var right logical.Expr
		operands[i], right = coerceComparisonOperands(d, operands[i], c)
		if right != logical.Expr(c) {
			items[i], cast = logical.NewItem(c.Name, right), true
		}
	}
	if cast {
		plan = &logical.Project{Input: plan, Items: items}
	}
	return &logical.Subquery{Kind: logical.Any, Op: op, Operands: operands, Plan: plan}, nil
}

// BindSetOp returns a set operation whose inputs are cast to common column types.
func BindSetOp(d *dialect.Dialect, kind logical.SetOpKind, all bool, inputs ...logical.Plan) (op *logical.SetOp, err error) {
	defer abort.Catch(&err)
	op = &logical.SetOp{Kind: kind, All: all, Inputs: slices.Clone(inputs), Cols: logical.CopyColumns(inputs[0].Columns())}
	items := make([][]logical.Item, len(inputs))
	for i, in := range inputs {
		items[i] = logical.PassThroughItems(in.Columns())
		if len(items[i]) != len(op.Cols) {
			abort.Throw(&logical.InvalidError{Cause: fmt.Sprintf("the inputs of the set operation have %d and %d columns", len(op.Cols),
				len(items[i]))})
		}
	}
	for c, col := range op.Cols {
		branches := make([]logical.Expr, len(inputs))
		for i := range inputs {
			branches[i] = items[i][c].Col
		}
		t := unifySetOpTypes(d, inputs, c, branches, all && kind == logical.Union)
		t.Affinity = col.DataType.Affinity && t.Kind == col.DataType.Kind
		col.DataType = t
		for i, e := range branches {
			if e != items[i][c].Expr {
				items[i][c] = logical.NewItem(col.Name, e)
				op.Inputs[i] = &logical.Project{Input: inputs[i], Items: items[i]}
			}
		}
	}
	return op, nil
}
