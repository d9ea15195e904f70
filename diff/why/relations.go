package why

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
)

// relation is a table or a view, with what its constraints and its project's tests declare. Columns are identified by ordinal.
type relation struct {
	plan        logical.Plan
	name        string
	columnNames []string
	logical.Intent
	// enforcedKeys are the primary and unique keys, and foreignKeyOrdinals the columns of foreign key constraints.
	enforcedKeys       [][]int
	foreignKeyOrdinals []int
	// keyOrdinals are the columns that a join uses as keys.
	keyOrdinals []int
	// isMultiplied is true if an operator between the relation and that join repeats its rows.
	isMultiplied bool
}

// newRelation returns the relation that p reads and the ordinal of p's column c, or nil if p is not a scan or a view reference.
func newRelation(p logical.Plan, c *logical.Column) (*relation, int) {
	r := &relation{plan: p}
	var intent *logical.Intent
	var ordinals []int
	switch p := p.(type) {
	case *logical.Scan:
		r.name, intent, ordinals = p.Table.Name, p.Table.Intent, p.Ordinals
		for _, column := range p.Table.Columns {
			r.columnNames = append(r.columnNames, column.Name)
		}
		for _, index := range p.Table.Indexes {
			if index.IsKey() {
				r.enforcedKeys = append(r.enforcedKeys, index.Ordinals)
			}
		}
		for _, key := range p.Table.ForeignKeys {
			r.foreignKeyOrdinals = append(r.foreignKeyOrdinals, key.Ordinals...)
		}
	case *logical.ViewRef:
		r.name, intent, ordinals = p.View.Name, p.View.Intent, p.Ordinals
		for _, column := range p.View.Plan.Columns() {
			r.columnNames = append(r.columnNames, column.Name)
		}
	default:
		return nil, 0
	}
	if intent != nil {
		r.Intent = *intent
	}
	return r, ordinals[slices.Index(p.Columns(), c)]
}

// listKeyRelations returns the relations through which exprs, which read the output of p, pass. The nearest come first.
func (w *analysis) listKeyRelations(p logical.Plan, exprs []logical.Expr) (relations []*relation) {
	for _, e := range exprs {
		cols, isMultiplied := logical.CollectColumnRefs(e), false
		if len(cols) != 1 {
			continue
		}
		for operator, c := range w.walkColumn(p, cols[0]) {
			isMultiplied = isMultiplied || w.repeatsColumn(operator, c)
			r, ordinal := newRelation(operator, c)
			if r == nil {
				continue
			}
			if i := slices.IndexFunc(relations, func(other *relation) bool { return other.plan == operator }); i >= 0 {
				r = relations[i]
			} else {
				relations = append(relations, r)
			}
			r.keyOrdinals, r.isMultiplied = append(r.keyOrdinals, ordinal), r.isMultiplied || isMultiplied
		}
	}
	return relations
}

// repeatsColumn reports whether p may output some row of the input that has column c more than once.
func (w *analysis) repeatsColumn(p logical.Plan, c *logical.Column) bool {
	switch p := p.(type) {
	case *logical.Generate:
		return true
	case *logical.Join:
		m := w.joinsByOperator[p]
		if m == nil || p.Kind.OutputsLeftOnly() {
			rowsOut, _ := w.getRowCount(p)
			rowsIn, _ := w.getRowCount(findInputWithColumn(p, c))
			return rowsOut > rowsIn
		}
		return m.findSide(c).multipliedRowCount > 0
	default:
		return false
	}
}

// findSide returns the side of m that has column c.
func (m *joinStats) findSide(c *logical.Column) *joinSide {
	if slices.Contains(m.right.plan.Columns(), c) {
		return m.right
	}
	return m.left
}

func isSubset(subset, all []int) bool {
	return !slices.ContainsFunc(subset, func(i int) bool { return !slices.Contains(all, i) })
}

func (r *relation) listUniqueKeys() [][]int { return slices.Concat(r.enforcedKeys, r.UniqueKeys) }

// hasDeclaredKey reports whether keyOrdinals include a declared unique key.
func (r *relation) hasDeclaredKey() bool {
	return slices.ContainsFunc(r.listUniqueKeys(), func(key []int) bool { return isSubset(key, r.keyOrdinals) })
}

// hasIdentifier reports whether keyOrdinals include a column that is declared or named as the identifier of a row.
func (r *relation) hasIdentifier() bool {
	return r.hasDeclaredKey() || slices.ContainsFunc(r.keyOrdinals, func(i int) bool { return isIdentifierName(r.name, r.columnNames[i]) })
}

// hasOtherIdentifier reports whether a column outside keyOrdinals identifies a row, as in a table of children.
func (r *relation) hasOtherIdentifier() bool {
	rest := *r
	rest.keyOrdinals = slices.DeleteFunc(logical.AllOrdinals(len(r.columnNames)), func(i int) bool { return slices.Contains(r.keyOrdinals, i) })
	return rest.hasIdentifier() || len(r.listUniqueKeys()) > 0 && !r.hasDeclaredKey()
}

// findReference returns the declared reference from one of keyOrdinals to any of targets, or nil.
func (r *relation) findReference(targets []*relation) *logical.Reference {
	for i, reference := range r.References {
		if slices.Contains(r.keyOrdinals, reference.Ordinal) &&
			slices.ContainsFunc(targets, func(target *relation) bool { return strings.EqualFold(target.name, reference.Relation) }) {
			return &r.References[i]
		}
	}
	return nil
}

// isDeclaredNotNull reports whether a test declares one of keyOrdinals NOT NULL.
func (r *relation) isDeclaredNotNull() bool {
	return slices.ContainsFunc(r.keyOrdinals, func(i int) bool { return slices.Contains(r.NotNull, i) })
}

// isForeignKey reports whether one of keyOrdinals is declared to reference another relation.
func (r *relation) isForeignKey() bool {
	return slices.ContainsFunc(r.keyOrdinals, func(i int) bool {
		return slices.Contains(r.foreignKeyOrdinals, i) ||
			slices.ContainsFunc(r.References, func(reference logical.Reference) bool { return reference.Ordinal == i })
	})
}

// findRelation returns the nearest relation of the keys of s that satisfies predicate and whose rows s does not repeat, or nil.
func (w *analysis) findRelation(s *joinSide, predicate func(*relation) bool) *relation {
	for _, r := range w.listKeyRelations(s.plan, s.keys) {
		if !r.isMultiplied && predicate(r) {
			return r
		}
	}
	return nil
}

// findKeyFilter returns the nearest operator that removed rows from the relations from which the keys of s originate, or nil
// if s has all of them.
func (w *analysis) findKeyFilter(s *joinSide) logical.Plan {
	for _, key := range logical.CollectColumnRefs(s.keys...) {
		for p, c := range w.walkColumn(s.plan, key) {
			if w.removesRows(p, c) {
				return p
			}
		}
	}
	return nil
}

// removesRows reports whether p may lack some value that its column c has in p's input.
func (w *analysis) removesRows(p logical.Plan, c *logical.Column) bool {
	rowsOut, _ := w.getRowCount(p)
	switch p := p.(type) {
	case *logical.Scan:
		return !w.isComplete(p)
	case *logical.Filter:
		rowsIn, _ := w.getRowCount(p.Input)
		return rowsIn != rowsOut && !w.isDeduplication(p)
	case *logical.Limit:
		return len(p.PartitionBy) == 0
	case *logical.Join:
		m := w.joinsByOperator[p]
		if m == nil || p.Kind == logical.Anti {
			return true
		}
		s := m.findSide(c)
		return !m.preservesRows(s) && (s.unmatchedRowCount > 0 || s.isUncounted)
	case *logical.SetOp:
		return p.Kind != logical.Union || slices.ContainsFunc(w.definitions[c].sources, func(source logical.Expr) bool {
			input := findInputWithColumn(p, source.(*logical.Column))
			return w.findKeyFilter(&joinSide{plan: input, keys: []logical.Expr{source}}) != nil
		})
	case *logical.Aggregate:
		return !w.definitions[c].isScalar && w.definitions[c].operator == p
	case *logical.Values, *logical.ViewRef, *logical.Project, *logical.Distinct, *logical.Window, *logical.Sort:
		return false
	default:
		return true
	}
}
