package naive

import (
	"iter"
	"slices"
	"sync"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd"
	"github.com/planlab/planlab/rdd/internal/shortcut"
)

// view is the compiled state of a view: one dataset with the columns that any reference requires.
type view struct {
	required logical.ColumnSet
	// shared is true if the view has several references. unshared is true if each must re-evaluate it.
	shared, unshared bool
	cols             []*logical.Column
	rows             func() *dataset
	key              logical.Fingerprint
}

func (r *run) getView(v *logical.View) *view {
	if r.views == nil {
		r.views = map[*logical.View]*view{}
	}
	if r.views[v] == nil {
		r.views[v] = &view{unshared: !v.Cached && r.containsUnshared(v.Plan)}
	}
	return r.views[v]
}

// containsUnshared reports whether p contains an operator in Options.Unshared.
func (r *run) containsUnshared(p logical.Plan) (found bool) {
	if r.Unshared != nil {
		logical.Visitor{OnPlan: func(p logical.Plan) {
			ref, isRef := p.(*logical.ViewRef)
			found = found || r.Unshared[p] || isRef && r.getView(ref.View).unshared
		}}.VisitPlan(p)
	}
	return found
}

func (c *compiler) compileViewRef(p *logical.ViewRef, required logical.ColumnSet) stage {
	v, all := c.getView(p.View), p.View.Plan.Columns()
	cols, ordinals := selectRequired(p.Cols, p.Ordinals, required)
	sources := make([]*logical.Column, len(cols))
	for i, ordinal := range ordinals {
		sources[i] = all[ordinal]
	}
	v.shared, v.required = v.required != nil, append(logical.ColumnSet{}, v.required.With(sources...)...)
	return stage{cols, func(row) *dataset {
		if slices.Equal(v.cols, sources) {
			return v.rows()
		}
		return projectRows(v.rows(), logical.FindColumnIndexes(v.cols, sources))
	}}
}

// compileViews compiles each view after its consumers, when its required columns are known.
func (r *run) compileViews(root logical.Plan) {
	if r.views == nil {
		return
	}
	views := logical.CollectViews(root)
	if r.Checkpoints != nil {
		for definition, key := range fingerprintViews(views, r.env.Dialect, r.env.Now) {
			r.getView(definition).key = key
		}
	}
	for _, definition := range slices.Backward(views) {
		v := r.getView(definition)
		if v.required == nil {
			continue
		}
		c := &compiler{run: r}
		s := c.projectStage(c.compilePlan(definition.Plan, v.required), logical.ColumnSet(definition.Plan.Columns()).Intersect(v.required))
		v.cols = s.cols
		v.rows = func() *dataset { return s.rows(nil) }
		if !v.unshared {
			v.rows = sync.OnceValue(func() *dataset { return r.persistView(definition, v, s.rows(nil)) })
		}
	}
	r.views = nil // allows a view's rows to be collected once its consumers finish
}

// persistView checkpoints d if the view is cached or its lineage exceeds half of MaxLineage, and caches d if it is shared.
func (r *run) persistView(definition *logical.View, v *view, d *dataset) *dataset {
	switch cut := definition.Cached || d.Lineage().Depth > r.rdd.MaxLineage/2; {
	case cut && r.Checkpoints != nil:
		positions := logical.FindColumnIndexes(definition.Plan.Columns(), v.cols)
		key := logical.Fingerprinter{}.Hash(v.key, positions).String()
		return d.CheckpointTo(deterministicStore{r.Checkpoints(key, logical.ColumnFields(v.cols)), r}).Named("checkpoint " + definition.Name)
	case cut:
		return d.Checkpoint().Named("checkpoint " + definition.Name)
	case v.shared && !definition.MayBeInfinite():
		r.shortcuts.Record(shortcut.ViewCaching)
		return d.Cache().Named("cache " + definition.Name)
	default:
		return d
	}
}

// deterministicStore is a Store that skips Save after a free choice, because a later run would treat the rows as deterministic.
// It also skips rows that an engine computed, because the definitions of its functions are not part of a key.
type deterministicStore struct {
	rdd.Store[row]
	*run
}

func (s deterministicStore) Save(rows iter.Seq[row]) error {
	if len(s.listChoices()) > 0 || s.env.Round.DependsOnEngine() {
		return nil
	}
	return s.Store.Save(rows)
}
