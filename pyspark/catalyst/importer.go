package catalyst

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// maxImportedNodes bounds the work of one pass. Only a correlated subplan is imported more than once.
const maxImportedNodes = 200_000

// maxViewHeight is the interval at which a chain of operators is split into views, so that its SQL stays within the nesting
// limits of parsers.
const maxViewHeight = 50

// importer converts nodes to operators. It reports errors through package abort. A logical.UnmodelledError turns the
// innermost uncorrelated node that contains its cause into an Input, and any other error fails the import.
type importer struct {
	*Export
	Options
	types []value.Type
	// referenceCounts has the number of references to each node that Root depends on.
	referenceCounts map[int]int
	// reasons maps each node that could not be imported to the cause.
	reasons map[int]string
	// tables maps the node of each opened Input to its table.
	tables map[int]*logical.Table
	// volatileInputs and volatileFunctions hold the nodes and the function names that are to be treated as nondeterministic.
	volatileInputs    map[int]bool
	volatileFunctions map[string]bool
	recorder          *callRecorder
	pass
}

// pass is the state of one traversal of the plan.
type pass struct {
	views map[int]*sharedRelation
	// inputs maps the table of each Scan to its Input.
	inputs        map[*logical.Table]*Input
	scannedTables map[int]*logical.Table
	nodeCount     int
}

func newImporter(e *Export, options Options) *importer {
	im := &importer{
		Export: e, Options: options, types: e.resolveTypes(options.Dialect),
		referenceCounts: map[int]int{}, reasons: map[int]string{}, tables: map[int]*logical.Table{},
	}
	for _, index := range e.listNodes(e.Root) {
		for _, dependency := range e.listDependencies(index) {
			im.referenceCounts[dependency]++
		}
	}
	return im
}

func throwUnmodelled(format string, args ...any) {
	abort.Throw(&logical.UnmodelledError{Feature: fmt.Sprintf(format, args...)})
}

// throwMalformed aborts the import because the export violates an invariant of Catalyst.
func throwMalformed(format string, args ...any) {
	abort.Throw(fmt.Errorf("invalid plan export: "+format, args...))
}

// mustBind returns the result of a binder. Spark accepted the expression, so an error means that planlab does not model it.
func mustBind[T any](result T, err error) T {
	if abort.IsInternal(err) {
		abort.Throw(err)
	}
	if err != nil {
		throwUnmodelled("an expression (%v)", err)
	}
	return result
}

// tryImport calls f, and returns the UnmodelledError that it throws. It propagates any other error.
func tryImport(f func()) *logical.UnmodelledError {
	err := abort.Try(f)
	unmodelled, isUnmodelled := errors.AsType[*logical.UnmodelledError](err)
	if !isUnmodelled {
		abort.ThrowIfError(err)
	}
	return unmodelled
}

// buildPlan imports Root twice. The first pass finds the inputs, so that no table is opened for an operator that is then discarded.
func (im *importer) buildPlan(ctx context.Context) (p *Plan, err error) {
	defer abort.Catch(&err)
	p = &Plan{importer: im}
	for _, t := range logical.CollectTables(im.importRoot().Plan) {
		p.Inputs = append(p.Inputs, im.inputs[t])
	}
	slices.SortFunc(p.Inputs, func(a, b *Input) int { return a.Node - b.Node })
	for _, input := range p.Inputs {
		if im.tables[input.Node] == nil {
			im.tables[input.Node] = abort.Must(im.openInput(input))
		}
	}
	p.Query, p.Operators = im.importRoot(), im.listOperators(p.Inputs)
	if im.Delegate != nil {
		im.recorder = &callRecorder{Delegate: im.Delegate}
		sql.NewDelegation(ctx, im.recorder).Attach(p.Query)
	}
	return p, nil
}

func (im *importer) openInput(input *Input) (*logical.Table, error) {
	t, err := im.OpenInput(input)
	if err == nil && len(t.Columns) != len(input.Columns) {
		err = fmt.Errorf("table %s has %d columns, expected %d", t.Name, len(t.Columns), len(input.Columns))
	}
	return t, err
}

func (im *importer) importRoot() *logical.Query {
	im.pass = pass{views: map[int]*sharedRelation{}, inputs: map[*logical.Table]*Input{}, scannedTables: map[int]*logical.Table{}}
	r := im.importNode(im.Root, nil)
	return &logical.Query{Plan: r.plan, HiddenColumnCount: r.hiddenColumnCount, Order: r.order, Dialect: im.Dialect, Now: im.Now}
}

// importNode returns the node at index with new columns. outer is the scope of the operator that contains it as a subquery.
func (im *importer) importNode(index int, outer *scope) relation {
	im.nodeCount++
	if im.nodeCount > maxImportedNodes {
		abort.Throw(fmt.Errorf("the plan expands to more than %d operators", maxImportedNodes))
	}
	n := &im.Nodes[index]
	if n.outerDepth > 0 {
		return im.importOperator(index, outer)
	}
	if shared := im.views[index]; shared != nil {
		return shared.newReference()
	}
	var r relation
	if im.reasons[index] == "" && !im.ForcedInputs[index] && (len(n.Children) > 0 || n.Class == "OneRowRelation") {
		if err := tryImport(func() { r = im.importOperator(index, nil) }); err != nil {
			im.reasons[index] = err.Error()
		}
	}
	switch r.plan.(type) {
	case nil:
		return relation{plan: im.scanInput(index)}
	case *logical.Scan, *logical.ViewRef:
		return r
	default:
		if im.referenceCounts[index] < 2 && (n.height+1)%maxViewHeight != 0 {
			return r
		}
		im.views[index] = &sharedRelation{relation: r, view: &logical.View{Name: "frame_" + strconv.Itoa(index), Plan: r.plan}}
		return im.views[index].newReference()
	}
}

// scanInput returns a scan of the rows that Spark supplies for the node at index.
func (im *importer) scanInput(index int) *logical.Scan {
	n, columns := &im.Nodes[index], im.newOutputColumns(index)
	t := im.scannedTables[index]
	if t == nil {
		input := &Input{
			Node: index, Name: "input_" + strconv.Itoa(index), Columns: logical.ColumnFields(columns), IsLeaf: len(n.Children) == 0,
			IsVolatile: !im.ForcedInputs[index] && (im.volatileInputs[index] || im.isDeclaredVolatile(index)),
		}
		for i, name := range sql.UniqueColumnNames(columns) {
			input.Columns[i].Name = name
		}
		t = im.tables[index]
		if t == nil {
			t = &logical.Table{Name: input.Name}
		} else if input.IsVolatile {
			t = new(*t)
			t.IsVolatile = true
		}
		im.scannedTables[index], im.inputs[t] = t, input
	}
	return &logical.Scan{Table: t, Cols: columns, Ordinals: logical.AllOrdinals(len(columns)), Position: im.getPosition(index)}
}

// newOutputColumns returns new columns with the names and types of the output of the node at index.
func (im *importer) newOutputColumns(index int) []*logical.Column {
	columns := make([]*logical.Column, len(im.Nodes[index].Output))
	for i, f := range im.Nodes[index].Output {
		columns[i] = &logical.Column{Name: f.Name, DataType: im.types[f.Type]}
	}
	return columns
}

func (im *importer) getPosition(index int) logical.Position {
	site := im.Nodes[index].CallSite
	file, lineText, _ := strings.CutLast(site, ":")
	line, err := strconv.ParseInt(lineText, 10, 32)
	if err != nil || line < 1 {
		file, line = "", 0
	}
	return logical.Position{Line: int32(line), CallSite: &logical.CallSite{File: file, Node: index}}
}

func (im *importer) listOperators(inputs []*Input) (operators []Operator) {
	isInput := map[int]bool{}
	for _, input := range inputs {
		isInput[input.Node] = true
	}
	trusted := im.listNodes(slices.Collect(maps.Keys(isInput))...)
	for _, index := range im.listNodes(im.Root) {
		_, isTrusted := slices.BinarySearch(trusted, index)
		position := im.getPosition(index)
		operator := Operator{
			Node: index, Class: im.Nodes[index].Class, Children: im.listDependencies(index),
			File: position.CallSite.File, Line: int(position.Line), IsIndependent: !isTrusted,
		}
		if isInput[index] {
			operator.Reason = im.reasons[index]
		}
		operators = append(operators, operator)
	}
	return operators
}
