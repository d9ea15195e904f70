// Package catalyst imports the analyzed plan of a Spark job as a planlab query.
//
// The exporter, whose Java source is ExporterSource, runs in the job's JVM and writes the plan as JSON. Decode reads that
// JSON, and Import converts it. An expression that planlab does not model is delegated to Spark. An operator that cannot be
// imported becomes an Input, whose rows Spark supplies.
package catalyst

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"

	"github.com/planlab/planlab/logical/dialect"
)

// formatVersion is the version of the JSON that the exporter writes.
const formatVersion = 1

// Export is a plan as the exporter wrote it. Equal subplans share one node, so its size is linear in a job's lineage.
// A copy with another Root denotes the subplan at that node.
type Export struct {
	// Release is Spark's version.
	Release string `json:"release"`
	// Root is the index of the plan's root node.
	Root int `json:"root"`
	// Settings holds the session's values of the settings that change the meaning of expressions.
	Settings map[string]string `json:"settings"`

	graph
}

// graph holds the tables of an Export. A record refers to another by its index, which is lower within one table.
type graph struct {
	Format int `json:"format"`
	// ID is the first argument of planlab_call.
	ID int `json:"id"`
	// Zone is the session time zone as a region or an ISO 8601 offset.
	Zone        string       `json:"zone"`
	Types       []dataType   `json:"types"`
	Expressions []expression `json:"expressions"`
	Nodes       []node       `json:"nodes"`
}

// dataType is a Spark data type.
type dataType struct {
	// Name is the type as DESCRIBE prints it.
	Name string `json:"name"`
	// Kind is "array", "map", "struct", "udt" or, for any other type, empty. The field of a UDT is its storage type.
	Kind   string  `json:"kind"`
	Fields []field `json:"fields"`

	// isStoredOnly is true if planlab can hold values of the type, but SQL cannot pass them to a function: the type contains a UDT,
	// or TIME, which Spark 4.1 disables by default.
	isStoredOnly bool
}

// field is a column, or a component of a nested type.
type field struct {
	Name string `json:"name"`
	Type int    `json:"type"`
}

// node is an operator. Its expressions read the concatenated output of its children.
type node struct {
	Class    string  `json:"class"`
	Output   []field `json:"output"`
	Children []int   `json:"children"`
	// Operands maps the name of a field to the expressions in it, and Attributes the name of any other field to its text.
	Operands   map[string][]int  `json:"expressions"`
	Attributes map[string]string `json:"attributes"`
	// Alias is the name that a SubqueryAlias assigns.
	Alias string `json:"alias"`
	// CallSite is FILE:LINE, or empty.
	CallSite string `json:"callSite"`
	// IsNondeterministic is true if Spark declares an expression in the subplan nondeterministic, and ReadsContext if one reads
	// the clock or the session.
	IsNondeterministic bool `json:"nondeterministic"`
	ReadsContext       bool `json:"readsContext"`

	// outerDepth is the number of enclosing operators whose columns the subplan can reference. It is 0 unless it is correlated.
	outerDepth int
	// height is the number of nodes on the longest path of children below the node.
	height int
}

// expression is a node of an expression tree.
type expression struct {
	Class      string            `json:"class"`
	Type       int               `json:"type"`
	Children   []int             `json:"children"`
	Attributes map[string]string `json:"attributes"`
	// Name is the function's name for display.
	Name string `json:"name"`
	// Functions lists the SQL functions that denote the expression.
	Functions []function `json:"functions"`
	// Arguments are the subexpressions whose values planlab_call takes.
	Arguments []int `json:"arguments"`
	// Ordinal identifies a column among the inputs of the operator that is Depth subqueries further out, or a parameter among
	// those of the enclosing lambdas. It is -1 if the reference is unresolved.
	Ordinal int `json:"ordinal"`
	Depth   int `json:"depth"`
	// Plan is the node of a subquery.
	Plan *int `json:"plan"`
	// Value is the value of a Literal: null, the text of a scalar, or an array of a nested value's items.
	Value              jsontext.Value `json:"value"`
	IsConstant         bool           `json:"isConstant"`
	IsNondeterministic bool           `json:"nondeterministic"`
	IsUDF              bool           `json:"isUDF"`
}

func (x *expression) isConstant() bool { return x.IsConstant || x.Class == "Literal" }

// function is a call of a SQL function with the first Arity children of an expression.
type function struct {
	Name  string `json:"name"`
	Arity int    `json:"arity"`
}

// Decode parses and validates the JSON that the exporter wrote.
func Decode(data []byte) (*Export, error) {
	e := &Export{}
	err := json.Unmarshal(data, e, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = e.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("invalid plan export: %w", err)
	}
	return e, nil
}

const timeZoneSetting = "spark.sql.session.timeZone"

// NewDialect returns the Spark dialect of e.Release under e.Settings.
func (e *Export) NewDialect() (*dialect.Dialect, error) {
	d := dialect.Of(dialect.Spark).ForRelease(dialect.Release(e.Release))
	for _, name := range slices.Sorted(maps.Keys(e.Settings)) {
		settingValue := e.Settings[name]
		if name == timeZoneSetting {
			settingValue = cmp.Or(e.Zone, settingValue)
		}
		var err error
		d, err = d.ApplyConnectionSetting(name, settingValue)
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// ListUDFs returns the sorted names of the user-defined functions that the plan calls.
func (e *Export) ListUDFs() []string {
	names := map[string]bool{}
	for _, index := range e.listNodes(e.Root) {
		e.visitExpressions(index, func(x *expression) {
			if x.IsUDF {
				names[x.Name] = true
			}
		})
	}
	return slices.Sorted(maps.Keys(names))
}

// visitExpressions calls visit once for each distinct expression of the node at index, outside the plans of subqueries.
func (g *graph) visitExpressions(index int, visit func(*expression)) {
	seen := map[int]bool{}
	pending := slices.Concat(slices.Collect(maps.Values(g.Nodes[index].Operands))...)
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !seen[next] {
			seen[next] = true
			visit(&g.Expressions[next])
			pending = append(pending, g.Expressions[next].Children...)
		}
	}
}

// listDependencies returns the children of the node at index, followed by the plans of its subqueries.
func (g *graph) listDependencies(index int) []int {
	var plans []int
	g.visitExpressions(index, func(x *expression) {
		if x.Plan != nil {
			plans = append(plans, *x.Plan)
		}
	})
	slices.Sort(plans)
	return slices.Concat(g.Nodes[index].Children, plans)
}

// listNodes returns roots and the nodes that they depend on, in ascending order.
func (g *graph) listNodes(roots ...int) []int {
	seen := map[int]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		if !seen[pending[0]] {
			seen[pending[0]] = true
			pending = append(pending, g.listDependencies(pending[0])...)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}
