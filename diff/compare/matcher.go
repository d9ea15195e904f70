package compare

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/cases"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Matcher compares the rows of two sides after matching their columns and unifying their types.
type Matcher struct {
	layouts [2]layout
	Rules   Rules
	// KeyIndexes are the indexes of the columns that MatchOptions.Key names.
	KeyIndexes []int
	// SchemaDifference describes the columns or struct fields that only one side has.
	SchemaDifference             string
	Notes                        []string
	ordered, byPosition, byValue bool
	defaultZone                  *time.Location
	// hasOpaqueValues is true for each matched column that may hold values outside its type.
	hasOpaqueValues []bool
	// err is the first ambiguity found while unifying types.
	err error
}

// Side describes one of the two results of a Matcher.
type Side struct {
	Name    string
	Columns []value.Field
	// Query is nil for a table.
	Query     *logical.Query
	Transport FloatTransport
}

// MatchOptions configure a Matcher.
type MatchOptions struct {
	// Key names columns that compare exactly.
	Key []string
	// Margins are the differences that the user allows.
	Margins []Margin
	// Trim ignores white space at the ends of text, and IgnoreCase its letter case. Both apply to keys too.
	Trim, IgnoreCase bool
	// ByValue is for the results of two engines. It equates their representations of one value, such as a UUID and its text.
	ByValue bool
	// Ordered makes AreEqual compare the row order too.
	Ordered bool
	// ByPosition matches columns, and renamed struct fields, by position.
	ByPosition bool
	// ColumnOrder, with ByPosition, maps each column of the first side to its index in the second. Nil is the identity.
	ColumnOrder []int
	// Zone is the time zone if neither side is a query. Nil means UTC.
	Zone *time.Location
}

// layout maps one side's rows to the matched columns.
type layout struct {
	Side
	// ordinals and conversions have an entry for each matched column.
	ordinals    []int
	conversions []conversion
}

// NewMatcher matches the columns of sides. It returns an error if the matching is ambiguous.
func NewMatcher(sides [2]Side, options MatchOptions) (*Matcher, error) {
	c := &Matcher{
		Rules:       Rules{Collation: options.newCollation()},
		ordered:     options.Ordered,
		byValue:     options.ByValue,
		byPosition:  options.ByPosition,
		defaultZone: cmp.Or(options.Zone, time.UTC),
	}
	var tolerances [2]tolerance
	for i, s := range sides {
		c.layouts[i] = layout{Side: s}
		c.layouts[i].Columns = slices.Clone(s.Columns)
		if s.Query != nil {
			tolerances[i].parts = getTolerances(s.Query, s.Transport)
		}
	}
	partners, err := c.matchColumns(options)
	if err != nil {
		return nil, err
	}
	for first, second := range partners {
		if second == noPartner {
			continue
		}
		var operands [2]operand
		var parsers [2]conversion
		for i, ordinal := range [2]int{first, second} {
			parsers[i] = c.retypeColumn(i, [2]int{first, second})
			operands[i] = operand{c.layouts[i].Columns[ordinal].Type, tolerances[i].getPart(ordinal)}
			c.layouts[i].ordinals = append(c.layouts[i].ordinals, ordinal)
		}
		name := c.layouts[0].Columns[first].Name
		common := c.unifyTypes(name, operands)
		c.Rules.Columns = append(c.Rules.Columns, value.Field{Name: name, Type: common.Type})
		c.Rules.tolerances = append(c.Rules.tolerances, common.tolerance)
		for i := range c.layouts {
			c.layouts[i].conversions = append(c.layouts[i].conversions, parsers[i].compose(common.conversions[i]))
		}
		c.hasOpaqueValues = append(c.hasOpaqueValues, parsers[0] != nil || parsers[1] != nil)
	}
	for _, name := range options.Key {
		key, err := c.findColumn("key", name)
		if err != nil {
			return nil, cmp.Or(c.err, err)
		}
		c.KeyIndexes, c.Rules.tolerances[key] = append(c.KeyIndexes, key), tolerance{}
	}
	return c, cmp.Or(c.err, c.applyMargins(options.Margins))
}

// newCollation returns the collation that implements Trim and IgnoreCase.
func (o MatchOptions) newCollation() *value.Collation {
	if !o.Trim && !o.IgnoreCase {
		return value.Bytewise
	}
	return &value.Collation{IsExact: true, SortKey: func(text string) string {
		if o.Trim {
			text = strings.TrimSpace(text)
		}
		if o.IgnoreCase {
			text = cases.Fold().String(text)
		}
		return text
	}}
}

// MatchedResult is one side's rows in the matched columns.
type MatchedResult struct {
	Rows []value.Row
	// tieGroups numbers the runs of rows that may come in any order. It is set if order is compared.
	tieGroups []int
}

// NewResult converts the rows of side, 0 or 1, to the matched columns. sorted has the same rows with the query's sort keys.
func (c *Matcher) NewResult(side int, rows, sorted []value.Row) MatchedResult {
	l := &c.layouts[side]
	result := MatchedResult{Rows: rows}
	if l.hasConversions() || !slices.Equal(l.ordinals, logical.AllOrdinals(len(l.Columns))) {
		var slab value.Slab
		result.Rows = make([]value.Row, len(rows))
		for i, row := range rows {
			result.Rows[i] = convertRow(slab.Project(row, l.ordinals), l.conversions)
		}
	}
	if c.ordered {
		result.tieGroups = getTieGroups(l.Query, sorted, len(rows))
	}
	return result
}

// AreEqual reports whether a and b are equal as bags and, with MatchOptions.Ordered, have a common order.
func (c *Matcher) AreEqual(a, b MatchedResult) bool {
	return len(a.Rows) == len(b.Rows) && c.Rules.CompareRows(a.Rows, b.Rows).IsEmpty() && (!c.ordered || c.HasCommonOrder(a, b))
}

func (l *layout) getColumn(matchedIndex int) value.Field { return l.Columns[l.ordinals[matchedIndex]] }

// GetZone returns the time zone of side. A table has the zone of the query on the other side, or else MatchOptions.Zone.
func (c *Matcher) GetZone(side int) *time.Location {
	if q := cmp.Or(c.layouts[side].Query, c.layouts[1-side].Query); q != nil {
		return q.Dialect.Zone
	}
	return c.defaultZone
}

func (l *layout) hasConversions() bool {
	return slices.ContainsFunc(l.conversions, func(f conversion) bool { return f != nil })
}

// convertRow converts row in place, and returns it.
func convertRow(row value.Row, conversions []conversion) value.Row {
	for i, f := range conversions {
		row[i] = f.apply(row[i])
	}
	return row
}

// convertedSource applies a conversion to each column. It must be scanned with the ordinals of its Input.
type convertedSource struct {
	logical.Source
	conversions []conversion
}

func (s convertedSource) Scan(split int, ordinals []int, yield func(value.Row) bool) error {
	converted := make(value.Row, len(ordinals))
	return s.Source.Scan(split, ordinals, func(row value.Row) bool {
		copy(converted, row)
		return yield(convertRow(converted, s.conversions))
	})
}

// NewInput returns the matched columns of source, which has the rows of side, converted to the common types.
func (c *Matcher) NewInput(side int, source logical.Source) Input {
	l := &c.layouts[side]
	if l.hasConversions() {
		source = convertedSource{source, l.conversions}
	}
	return Input{source, l.ordinals}
}

// GetMatchedIndexes returns the index among the matched columns of each column of side, all of which must be matched.
// ok is false if the values of side are converted, so that the matched columns do not have its own types.
func (c *Matcher) GetMatchedIndexes(side int) (indexes []int, ok bool) {
	l := &c.layouts[side]
	indexes = make([]int, len(l.ordinals))
	for i, ordinal := range l.ordinals {
		indexes[ordinal] = i
	}
	return indexes, !l.hasConversions()
}
