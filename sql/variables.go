package sql

import (
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// userVariable is the value of a user variable, or the error of computing it, which counts only if a statement reads the variable.
type userVariable struct {
	value *logical.Literal
	err   error
}

// assignUserVariable executes SET @name = expression.
func (a *analyzer) assignUserVariable(stmt *ast.Set) {
	var variable userVariable
	if stmt.VariableValue != nil {
		variable.err = abort.Try(func() { variable.value = a.evaluateVariableValue(stmt.VariableValue) })
	}
	name := strings.ToLower(stmt.Name)
	if a.previousVariables == nil {
		a.previousVariables = map[string]userVariable{}
	}
	if _, isSaved := a.previousVariables[name]; !isSaved {
		a.previousVariables[name] = a.session.variables[name]
	}
	a.session.variables[name] = variable
}

// evaluateVariableValue returns the value of e as a variable holds it: a number, a string or NULL.
func (a *analyzer) evaluateVariableValue(e ast.Expr) *logical.Literal {
	pos, bound := e.Position(), fn.ConditionToValue(a.Dialect, a.analyzeExpr(e, &scope{}))
	t := bound.Type()
	switch {
	case t.Kind == value.Bool:
		t = value.BigIntType
	case t.Kind == value.Float:
		t = value.DoubleType
	case !t.Kind.IsNumber() && t.Kind != value.Text && t.Kind != value.Binary && t.Kind != value.Null:
		t = value.TextType
	}
	if !t.Equal(bound.Type()) {
		bound = a.withPos(pos).unwrap(fn.BindCast(a.Dialect, bound, t, logical.Explicit))
	}
	return &logical.Literal{Value: a.evaluateScalar(bound, pos), DataType: t}
}

// resolveUserVariable returns the value of the variable e as a literal. An engine never gets the SET, so it must get printed SQL.
func (a *analyzer) resolveUserVariable(e *ast.Operation) logical.Expr {
	variable, isAssignedHere := a.previousVariables[e.Name] // SET evaluates all its expressions before it assigns any
	if !isAssignedHere {
		variable = a.session.variables[e.Name]
	}
	abort.ThrowIfError(variable.err)
	if variable.value == nil {
		a.failf(e.Pos, "no earlier SET statement assigns a supported expression to the user variable %s", e.Name)
	}
	a.needsPrinting = true
	return new(*variable.value)
}
