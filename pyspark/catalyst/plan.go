package catalyst

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// Options configure Import.
type Options struct {
	// Dialect holds the semantics of the job's session. If it is nil, Import uses the result of Export.NewDialect.
	Dialect *dialect.Dialect
	// Delegate runs SQL in a session that was passed to the exporter's registerFunction. If it is nil, an operator with an
	// expression that planlab does not model becomes an Input.
	Delegate logical.Delegate
	// OpenInput returns a table with the name, the columns and the rows of input. Import calls it once for each of Plan.Inputs.
	OpenInput func(input *Input) (*logical.Table, error)
	// ForcedInputs holds the nodes that become inputs even if they can be imported.
	ForcedInputs map[int]bool
	// Now is the approximate time of the action. The zero Time means the time of the import.
	Now time.Time
}

// Input is a subplan whose rows Spark supplies.
type Input struct {
	// Node is the argument of the exporter's getPlan.
	Node int
	// Name is a table name that is unique to Node. The names of Columns are unique identifiers.
	Name    string
	Columns []value.Field
	// IsLeaf is true for a data source, and false for an operator that was not imported.
	IsLeaf bool
	// IsVolatile is true if Spark may return other rows each time that it runs the subplan.
	IsVolatile bool
}

// Operator is one distinct node of Catalyst's plan that the result depends on.
type Operator struct {
	Node int
	// Class is the simple name of Catalyst's class, such as "Join".
	Class string
	// Children lists the nodes of the operator's inputs and subqueries.
	Children []int
	// File and Line are the call site in the job, or zero if Spark recorded none.
	File string
	Line int
	// IsIndependent is true if only the naive path evaluates the operator. Otherwise it is an Input or is inside one.
	IsIndependent bool
	// Reason is why an Input that is not a leaf was not imported.
	Reason string
}

// Plan is an imported plan.
type Plan struct {
	Query *logical.Query
	// Operators is in ascending order of Node, so children precede their parents.
	Operators []Operator
	Inputs    []*Input
	// Unrepeatable names the functions and inputs that ProbeNondeterminism treats as nondeterministic.
	Unrepeatable []string

	importer *importer
}

// Import converts the plan at e.Root to a query. ctx applies to the calls that the query delegates.
func Import(ctx context.Context, e *Export, options Options) (*Plan, error) {
	if err := checkIndexes("root node", len(e.Nodes), e.Root); err != nil {
		return nil, err
	}
	if options.Dialect == nil {
		var err error
		options.Dialect, err = e.NewDialect()
		if err != nil {
			return nil, err
		}
	}
	options.Now = cmp.Or(options.Now, time.Now())
	return newImporter(e, options).buildPlan(ctx)
}

// FindOperator returns the operator from which p was imported, or nil.
func (p *Plan) FindOperator(plan logical.Plan) *Operator {
	site := plan.Pos().CallSite
	if site == nil {
		return nil
	}
	index, isFound := slices.BinarySearchFunc(p.Operators, site.Node, func(o Operator, node int) int { return o.Node - node })
	if !isFound {
		return nil
	}
	return &p.Operators[index]
}

// IsStandalone reports whether q has SQL that runs outside the job, because it calls none of the job's own expressions.
func IsStandalone(q *logical.Query) bool {
	text, err := sql.Print(q)
	return err == nil && !strings.Contains(text, callFunction+"(")
}
