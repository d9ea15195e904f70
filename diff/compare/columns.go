package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// MatchNames returns, for each name in a, its index in b, or -1. Identical names match first, and then names that
// differ in letter case. A name that is repeated matches only where both lists have it at all the same indexes.
func MatchNames(a, b []string) []int {
	partners, taken := slices.Repeat([]int{noPartner}, len(a)), make([]bool, len(b))
	for _, normalize := range []func(string) string{strings.Clone, strings.ToLower} {
		indexesInA, indexesInB := map[string][]int{}, map[string][]int{}
		for i, name := range a {
			if partners[i] == noPartner {
				indexesInA[normalize(name)] = append(indexesInA[normalize(name)], i)
			}
		}
		for i, name := range b {
			if !taken[i] {
				indexesInB[normalize(name)] = append(indexesInB[normalize(name)], i)
			}
		}
		for name, left := range indexesInA {
			if right := indexesInB[name]; len(left) == 1 && len(right) == 1 || slices.Equal(left, right) {
				for k, i := range left {
					partners[i], taken[right[k]] = right[k], true
				}
			}
		}
	}
	return partners
}

// nameMatch is a matching of two lists of columns or struct fields.
type nameMatch struct {
	names [2][]string
	// partners has, for each of the first list, its index in the second, or noPartner.
	partners []int
	// unmatched has the indexes of each list that have no partner.
	unmatched [2][]int
}

func matchFields(a, b []value.Field) nameMatch {
	var m nameMatch
	for side, fields := range [2][]value.Field{a, b} {
		for _, f := range fields {
			m.names[side] = append(m.names[side], f.Name)
		}
	}
	m.partners = MatchNames(m.names[0], m.names[1])
	taken := make([]bool, len(b))
	for i, partner := range m.partners {
		if partner == noPartner {
			m.unmatched[0] = append(m.unmatched[0], i)
		} else {
			taken[partner] = true
		}
	}
	m.unmatched[1] = slices.DeleteFunc(logical.AllOrdinals(len(b)), func(i int) bool { return taken[i] })
	return m
}

func (m *nameMatch) isComplete() bool { return len(m.unmatched[0])+len(m.unmatched[1]) == 0 }

func (m *nameMatch) getUnmatchedNames(side int) (names []string) {
	for _, i := range m.unmatched[side] {
		names = append(names, m.names[side][i])
	}
	return names
}

func (m *nameMatch) formatUnmatched(side int) string {
	return "[" + strings.Join(m.getUnmatchedNames(side), ", ") + "]"
}

// hasGeneratedNames reports whether all the unmatched names of one list match pattern.
func (m *nameMatch) hasGeneratedNames(pattern *regexp.Regexp) bool {
	isChosen := func(name string) bool { return !pattern.MatchString(name) }
	return !slices.ContainsFunc(m.getUnmatchedNames(0), isChosen) || !slices.ContainsFunc(m.getUnmatchedNames(1), isChosen)
}

// resolveRenames completes the matching of two lists of equal length, if allowRenames is true and only one completion
// is plausible: a single pair is left, or all that are left have the same indexes. Any other ambiguity is an error.
func (m *nameMatch) resolveRenames(allowRenames bool) error {
	if m.isComplete() || len(m.names[0]) != len(m.names[1]) {
		return nil
	}
	if allowRenames && (len(m.unmatched[0]) == 1 || slices.Equal(m.unmatched[0], m.unmatched[1])) {
		for k, i := range m.unmatched[0] {
			m.partners[i] = m.unmatched[1][k]
		}
		m.unmatched = [2][]int{}
		return nil
	}
	otherNames := map[string]bool{}
	for _, name := range m.getUnmatchedNames(1) {
		otherNames[strings.ToLower(name)] = true
	}
	if allowRenames || slices.ContainsFunc(m.getUnmatchedNames(0), func(name string) bool { return otherNames[strings.ToLower(name)] }) {
		return fmt.Errorf("matching %s with %s is ambiguous: use the same unique names on both sides", m.formatUnmatched(0), m.formatUnmatched(1))
	}
	return nil
}

// generatedColumnName matches the columns of a file that has no header.
var generatedColumnName = regexp.MustCompile(`^(value|_c\d+)$`)

// matchColumns returns, for each column of the first side, its index in the second, or noPartner.
func (c *Matcher) matchColumns(options MatchOptions) ([]int, error) {
	a, b := &c.layouts[0], &c.layouts[1]
	if options.ByPosition && len(a.Columns) == len(b.Columns) {
		if options.ColumnOrder == nil {
			return logical.AllOrdinals(len(a.Columns)), nil
		}
		if !slices.Equal(slices.Sorted(slices.Values(options.ColumnOrder)), logical.AllOrdinals(len(a.Columns))) {
			return nil, fmt.Errorf("ColumnOrder must be a permutation of %d columns, got %v", len(a.Columns), options.ColumnOrder)
		}
		return options.ColumnOrder, nil
	}
	m := matchFields(a.Columns, b.Columns)
	matchedByName, renamed := m.isComplete(), m.formatUnmatched(0)+" and "+m.formatUnmatched(1)
	// A query's names are often the text of its expressions, while those of two files are part of their data.
	if err := m.resolveRenames(a.Query != nil || b.Query != nil || m.hasGeneratedNames(generatedColumnName)); err != nil {
		return nil, fmt.Errorf("columns of %s and %s: %w", a.Name, b.Name, err)
	}
	switch {
	case !m.isComplete():
		c.SchemaDifference = fmt.Sprintf("the columns differ: only %s has %s, and only %s has %s; the rows are compared on the other %d",
			a.Name, m.formatUnmatched(0), b.Name, m.formatUnmatched(1), len(a.Columns)-len(m.unmatched[0]))
	case !matchedByName:
		c.Notes = append(c.Notes, "these columns are matched by position, since their names differ: "+renamed)
	case !slices.IsSorted(m.partners):
		c.Notes = append(c.Notes, "the columns are matched by name, since their order differs")
	}
	return m.partners, nil
}

// FindName returns the indexes of the names that equal name or, if there is none, that equal it but for letter case.
func FindName(names []string, name string) []int {
	matching := slices.DeleteFunc(logical.AllOrdinals(len(names)), func(i int) bool { return !strings.EqualFold(names[i], name) })
	if slices.Contains(names, name) {
		return slices.DeleteFunc(matching, func(i int) bool { return names[i] != name })
	}
	return matching
}

// findColumn returns the index of the matched column that is called name on either side. role describes it in an error.
func (c *Matcher) findColumn(role, name string) (int, error) {
	var names []string
	for _, l := range c.layouts {
		for i := range l.ordinals {
			names = append(names, l.getColumn(i).Name)
		}
	}
	width, indexes := len(c.Rules.Columns), FindName(names, name)
	if len(indexes) == 0 {
		return 0, fmt.Errorf("unknown %s column %s; the compared columns are %s", role, name, strings.Join(names[:width], ", "))
	}
	if slices.ContainsFunc(indexes, func(i int) bool { return i%width != indexes[0]%width }) {
		return 0, fmt.Errorf("%s column %s is ambiguous: several columns have that name", role, name)
	}
	return indexes[0] % width, nil
}
