package sql

import (
	"fmt"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

// Limits on the size of an analyzed statement.
const (
	// MaxRepeatedNodes bounds the expression nodes that alias references, BETWEEN and similar constructs duplicate.
	MaxRepeatedNodes = 1_000_000
	// MaxColumns bounds the length of a select list.
	MaxColumns = 4096
)

// analyzer resolves the names and types of one statement and builds its plan. It reports errors through package abort.
type analyzer struct {
	*dialect.Dialect
	source            *indexedSource
	session           *Session
	ctes              *cteScope
	repeatedNodeCount int
	// isRetrying is true during the second attempt of analyzeWithAliases.
	isRetrying bool
	// unusedPlans holds the plans of unreferenced CTEs.
	unusedPlans []logical.Plan
	// modelResolver is not nil if source is the SQL of a model.
	modelResolver ModelResolver
	statementState
}

func (s *Session) newAnalyzer(source *indexedSource) *analyzer {
	return &analyzer{Dialect: s.dialect, source: source, session: s}
}

func (a *analyzer) newEnv() *fn.Env {
	return &fn.Env{Dialect: a.Dialect, Now: a.session.Now, Round: a.session.Delegation.NewAnalysisRound(a.Dialect)}
}

func (a *analyzer) resolvePos(pos ast.Pos) logical.Position { return a.source.resolvePos(pos) }

// failf aborts with an error at pos that makes no claim about the engine, which may accept the statement.
func (a *analyzer) failf(pos ast.Pos, format string, args ...any) {
	a.checkError(pos, fmt.Errorf(format, args...))
}

// rejectf aborts with a logical.InvalidError at pos, for a statement that the engine also rejects.
func (a *analyzer) rejectf(pos ast.Pos, format string, args ...any) {
	a.checkError(pos, newInvalidError(format, args...))
}

// checkError aborts with err at pos, unless err is nil.
func (a *analyzer) checkError(pos ast.Pos, err error) {
	if err != nil {
		abort.Throw(a.source.wrapError(pos, err))
	}
}

// errorContext is the position at which to report the error of a call.
type errorContext struct {
	analyzer *analyzer
	pos      ast.Pos
}

func (a *analyzer) withPos(pos ast.Pos) errorContext { return errorContext{a, pos} }

// unwrap returns result if err is nil, and otherwise aborts with err at c.pos.
func (c errorContext) unwrap[T any](result T, err error) T {
	c.analyzer.checkError(c.pos, err)
	return result
}

// reuseExpr counts one more use of e against MaxRepeatedNodes, since nested reuse grows exponentially. It returns e.
func (a *analyzer) reuseExpr(e logical.Expr) logical.Expr {
	a.repeatedNodeCount += logical.CountExprNodes(e)
	if a.repeatedNodeCount > MaxRepeatedNodes {
		a.failf(0, "the query expands to more than %d expression nodes", MaxRepeatedNodes)
	}
	return e
}

func (a *analyzer) reuseExprs(exprs []logical.Expr) []logical.Expr {
	for _, e := range exprs {
		a.reuseExpr(e)
	}
	return exprs
}
