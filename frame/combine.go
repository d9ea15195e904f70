package frame

import (
	"errors"
	"fmt"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

// combineFrames returns the frame of the plan that build creates from the plans of f and other.
func (f *Frame) combineFrames(operation string, other *Frame, build func(left, right logical.Plan) (logical.Plan, error)) *Frame {
	return f.deriveFrame(func() (*Frame, error) {
		if other.err != nil {
			return nil, other.err
		}
		if other.session != f.session {
			return nil, errors.New(operation + ": the two frames belong to different sessions")
		}
		plan, err := build(f.buildVisiblePlan(), other.buildVisiblePlan())
		if err != nil {
			return nil, err
		}
		return f.session.newUnorderedFrame(operation, plan), nil
	})
}

// Union returns the rows of f and other, including duplicates. It matches columns by position.
func (f *Frame) Union(other *Frame) *Frame {
	return f.combineFrames("union", other, func(left, right logical.Plan) (logical.Plan, error) {
		return fn.BindSetOp(f.session.sql.Dialect(), logical.Union, true, left, right)
	})
}

// JoinKind selects which rows a join returns.
type JoinKind = logical.JoinKind

// The join kinds.
const (
	Inner = logical.Inner
	Left  = logical.Left
	Right = logical.Right
	Full  = logical.Full
	Semi  = logical.Semi
	Anti  = logical.Anti
)

// Join joins f with other on the predicate on.
func (f *Frame) Join(other *Frame, kind JoinKind, on string) *Frame {
	return f.combineFrames("join", other, func(left, right logical.Plan) (logical.Plan, error) {
		predicate, source, err := parseFragment(f.session, parser.ParseExpr, on)
		if err != nil {
			return nil, err
		}
		return f.session.analyzeJoin(left, right, &ast.Join{Kind: kind, On: predicate}, source)
	})
}

// JoinUsing joins f with other on equality of the columns names, which appear once each at the start of the result.
func (f *Frame) JoinUsing(other *Frame, kind JoinKind, names ...string) *Frame {
	return f.combineFrames("join", other, func(left, right logical.Plan) (logical.Plan, error) {
		return f.session.analyzeJoin(left, right, &ast.Join{Kind: kind, Using: names}, newCallerSource(strings.Join(names, ", ")))
	})
}

func (s *Session) analyzeJoin(left, right logical.Plan, tree *ast.Join, source sql.Source) (logical.Plan, error) {
	if tree.Kind > Anti {
		return nil, fmt.Errorf("join: kind must be Inner, Left, Right, Full, Semi or Anti, got %d", tree.Kind)
	}
	return s.sql.AnalyzeJoin(left, right, tree, source)
}
