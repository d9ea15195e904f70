package sql

import (
	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
	"github.com/planlab/planlab/sql/parser"
)

// This file holds the entry points for projects whose queries read each other, such as dbt's.

// ModelInput is the relation that a table name in a model denotes. If both fields are nil, the name is resolved as in a script.
type ModelInput struct {
	View  *logical.View
	Table *logical.Table
}

// ModelResolver returns the relation that name denotes. It takes precedence over CTEs, and may analyze other models.
type ModelResolver func(name []string) (ModelInput, error)

// AnalyzeModel analyzes definition, whose Model is not nil, as a top-level query. It executes no other kind of statement.
func (s *Session) AnalyzeModel(definition *logical.StoredView, resolve ModelResolver) (q *logical.Query, err error) {
	defer abort.Catch(&err)
	a := s.newModelAnalyzer(definition, resolve)
	return a.analyzeTopLevelQuery(a.parseModel()), nil
}

// AnalyzeModelView is like AnalyzeModel, but returns a view for other models to read.
func (s *Session) AnalyzeModelView(definition *logical.StoredView, resolve ModelResolver) (view *logical.View, err error) {
	defer abort.Catch(&err)
	a := s.newModelAnalyzer(definition, resolve)
	query, _ := a.parseModel()
	return &logical.View{Name: definition.Name, Plan: a.analyzeNestedQuery(query, nil), Model: definition.Model, Definition: a.resolvePos(query.Pos)}, nil
}

// SelectView returns a query for all rows and columns of view.
func (s *Session) SelectView(view *logical.View) *logical.Query {
	return s.newAnalyzer(&indexedSource{}).newQuery(logical.NewViewRef(view, view.Name))
}

// OpenTable returns the catalog's table called name, and opens its file on first use. It returns nil if there is none.
func (s *Session) OpenTable(name string) (t *logical.Table, err error) {
	entry := s.findEntry(name)
	if entry == nil || entry.isView() {
		return nil, nil
	}
	if entry.table == nil {
		if t, err = entry.open(s.dialect, nil); err != nil {
			return nil, err
		}
		t.Name, entry.table = entry.name, t
	}
	return entry.table, nil
}

func (s *Session) newModelAnalyzer(definition *logical.StoredView, resolve ModelResolver) *analyzer {
	a := s.newAnalyzer(&indexedSource{Source: Source{File: definition.Model.CompiledFile, Text: definition.Definition}, view: definition})
	a.modelResolver = resolve
	return a
}

// parseModel returns the syntax tree and the text of the source, which must be exactly one query.
func (a *analyzer) parseModel() (*ast.Query, string) {
	reader := parser.NewReader(a.source.Text)
	statement, text, err := reader.Next(a.Dialect)
	a.checkError(0, err)
	query, isQuery := statement.(*ast.Query)
	if !isQuery {
		a.failf(0, "the SQL of model %s is not a query", a.source.view.Name)
	}
	next, _, err := reader.Next(a.Dialect)
	a.checkError(0, err)
	if next != nil {
		a.failf(next.Position(), "model %s has more than one statement", a.source.view.Name)
	}
	return query, text
}

// resolveModelInput returns a plan that reads the relation that a.modelResolver gives for t, or nil if it gives none.
func (a *analyzer) resolveModelInput(t *ast.TableName, alias string) logical.Plan {
	if a.modelResolver == nil {
		return nil
	}
	switch input := a.withPos(t.Pos).unwrap(a.modelResolver(t.Parts)); {
	case input.View != nil:
		a.needsPrinting = true
		return a.newViewRef(input.View, t.Pos, alias)
	case input.Table == nil || t.Only:
		return nil
	case input.Table.InEngine:
		return a.readEngineTable(input.Table, t.Pos, alias)
	default:
		a.needsPrinting = true
		return a.newScan(input.Table, t.Pos, alias)
	}
}
