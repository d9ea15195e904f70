package logical

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// Delegation is a Delegate with the descriptions and results that it has returned. It is safe for concurrent use.
// A nil *Delegation means that no engine is attached.
type Delegation struct {
	*delegateState
	results memoSet
	// mutex guards usedNames.
	mutex     sync.Mutex
	usedNames map[string]bool
}

// delegateState is the part of a Delegation that all queries of a session share.
type delegateState struct {
	// Engine must be called through WithEngine while a query runs.
	Engine    Delegate
	ctx       context.Context
	converter CallConverter
	// engineMutex guards Engine, descriptions and batchCount.
	engineMutex  sync.Mutex
	descriptions map[descriptionKey]CallDescription
	batchCount   int
}

// CallConverter converts modelled calls to their delegated form. Package sql implements it, because it prints SQL.
type CallConverter interface {
	ConvertExpr(d *dialect.Dialect, e Expr) (*Call, bool)
	ConvertAggregation(d *dialect.Dialect, a Aggregation) (Aggregation, bool)
}

type descriptionKey struct {
	dialect  *dialect.Dialect
	template Fingerprint
}

// NewDelegation returns a Delegation to engine. ctx applies to the calls that are made during analysis.
func NewDelegation(ctx context.Context, engine Delegate, converter CallConverter) *Delegation {
	state := &delegateState{Engine: engine, ctx: ctx, converter: converter, descriptions: map[descriptionKey]CallDescription{}}
	return state.newDelegation()
}

func (s *delegateState) newDelegation() *Delegation {
	return &Delegation{delegateState: s, usedNames: map[string]bool{}}
}

// Converter returns the CallConverter that g was created with.
func (g *Delegation) Converter() CallConverter { return g.converter }

// WithEngine calls f while no other goroutine uses the engine through g.
func (g *Delegation) WithEngine(f func(Delegate) error) error {
	g.engineMutex.Lock()
	defer g.engineMutex.Unlock()
	return f(g.Engine)
}

// CountBatches returns the number of batches of calls that the engine has evaluated. g may be nil.
func (g *Delegation) CountBatches() int {
	if g == nil {
		return 0
	}
	g.engineMutex.Lock()
	defer g.engineMutex.Unlock()
	return g.batchCount
}

// DescribeCall returns the engine's description of call. Only a successful description is cached.
func (g *Delegation) DescribeCall(d *dialect.Dialect, call *CallTemplate) (CallDescription, error) {
	key := descriptionKey{d, Fingerprinter{}.Hash(call)}
	g.engineMutex.Lock()
	defer g.engineMutex.Unlock()
	if description, known := g.descriptions[key]; known {
		return description, nil
	}
	description, err := g.Engine.DescribeCall(g.ctx, d, call)
	if err == nil {
		g.descriptions[key] = description
	}
	return description, err
}

// Attach makes the engine evaluate q's delegated calls, and rank its values whose order is not modelled. q gets
// memos of its own, which start empty. g may be nil.
func (g *Delegation) Attach(q *Query) *Query {
	if g == nil {
		return q
	}
	q.Delegation = g.newDelegation()
	if q.Dialect.Collation.Ranks() != nil || !needsRanks(q) {
		return q
	}
	ranked := *q.Dialect
	ranked.Collation = ranked.Collation.WithRanks(value.NewRankTable(func(t value.Type, values []value.Value) ([]int, error) {
		g.engineMutex.Lock()
		defer g.engineMutex.Unlock()
		return g.Engine.RankValues(g.ctx, &ranked, t, values)
	}))
	q.Dialect = &ranked
	return q
}

func needsRanks(q *Query) bool {
	found := q.Dialect.Collation != nil && q.Dialect.Collation.IsRanked
	checkType := func(e Expr) {
		found = found || e.Type().ContainsCustom(func(t *value.CustomType) bool { return t.IsRanked })
	}
	Visitor{OnExpr: checkType, OnPlan: func(p Plan) {
		if len(Inputs(p)) == 0 { // any other operator's columns are those of its inputs or of its expressions
			for _, column := range p.Columns() {
				checkType(column)
			}
		}
	}}.VisitGraph(q.Plan)
	return found
}

// ClearResults discards the memoized results, which are valid for one snapshot only. g may be nil.
func (g *Delegation) ClearResults() {
	if g == nil {
		return
	}
	g.results.memos.Clear()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	clear(g.usedNames)
}

// ListEvaluatedNames returns the sorted names of the calls that the engine has evaluated since ClearResults. They
// include modelled calls that were delegated for some arguments only. g may be nil.
func (g *Delegation) ListEvaluatedNames() []string {
	if g == nil {
		return nil
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return slices.Sorted(maps.Keys(g.usedNames))
}

func (g *Delegation) recordName(name string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.usedNames[name] = true
}

// ListDelegatedNames returns the sorted names of the delegated calls in p, including those in views and subqueries.
func ListDelegatedNames(p Plan) []string {
	names := map[string]bool{}
	record := func(f Function) {
		if template := f.Traits().Template; template != nil {
			names[template.Name] = true
		}
	}
	VisitFunctions(p, record)
	return slices.Sorted(maps.Keys(names))
}

// VisitFunctions calls visit with the function of each scalar, aggregate and window call in p's graph.
func VisitFunctions(p Plan, visit func(Function)) {
	onPlan := func(p Plan) {
		var calls []Aggregation
		switch p := p.(type) {
		case *Aggregate:
			calls = p.Aggs
		case *Window:
			calls = p.Calls
		default:
		}
		for _, call := range calls {
			visit(call.Fn)
		}
	}
	Visitor{OnPlan: onPlan, OnExpr: func(e Expr) {
		if call, ok := e.(*Call); ok {
			visit(call.Fn)
		}
	}}.VisitGraph(p)
}

// Interleave returns the text of a call: each of fragments followed by the element of args with the same index.
// fragments has one element more than args.
func Interleave(fragments, args []string) string {
	var text strings.Builder
	for i, arg := range args {
		text.WriteString(fragments[i])
		text.WriteString(arg)
	}
	text.WriteString(fragments[len(args)])
	return text.String()
}
