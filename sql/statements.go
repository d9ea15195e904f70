package sql

import (
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql/ast"
)

// scriptState is the state that a session's statements have built, other than tables, views and settings.
type scriptState struct {
	// searchPath lists the schemas of unqualified names. defaultSchema is the first database of USE.
	searchPath    []string
	defaultSchema string
	sequences     map[string]*sequence
	domains       map[string]*domain
	// engineTypes lists the types of columns that the engine has resolved.
	engineTypes []value.Type
	// savedSettings maps a user variable to the assignment that restores the setting that it has saved.
	savedSettings map[string]ast.Set
	// variables maps the lower-case name of a user variable, with its @, to its value.
	variables map[string]userVariable
	// macros maps a lower-case name to its scalar macro.
	macros map[string]*macro
	// routineWords holds the lower-case words in the code of all functions and triggers.
	routineWords map[string]bool
}

func newScriptState() scriptState {
	return scriptState{
		sequences: map[string]*sequence{}, domains: map[string]*domain{}, savedSettings: map[string]ast.Set{}, routineWords: map[string]bool{},
		variables: map[string]userVariable{}, macros: map[string]*macro{},
	}
}

// tableState is the part of a table's definition that only the statements which change it need.
type tableState struct {
	columnRules []columnRule
	// collation is the default collation of new columns.
	collation string
	// indexNames lists the indexes of CREATE INDEX, including those that the table omits.
	indexNames  []string
	hasTriggers bool
	// parents and children link partitions. inheritedRowCount is the number of rows that were copied from children.
	parents, children []*catalogEntry
	inheritedRowCount int64
	// rowsChangedAt is the catalogVersion before the last DML statement.
	rowsChangedAt int
	// latestHistory is the only history of the table that may be appended to in place.
	latestHistory *logical.History
}

// statementState is the state of the statement that an analyzer executes.
type statementState struct {
	// needsPrinting is true if a name in the statement's text would denote another object in an engine, so that
	// the engine must get SQL that is printed from the plan.
	needsPrinting bool
	// previousVariables holds the earlier values of the user variables that this SET statement has assigned.
	previousVariables map[string]userVariable
	// lockingQueries lists the analyzed queries that have a locking clause.
	lockingQueries []*ast.Query
	// proposedRowAlias is the alias of the proposed row while an upsert's assignments are analyzed.
	proposedRowAlias  string
	isCopyingToParent bool
}

// executeStatement returns the plan of stmt if it is a query. Otherwise it applies stmt to the session and returns nil.
func (a *analyzer) executeStatement(stmt ast.Statement, text string) *logical.Query {
	switch stmt := stmt.(type) {
	case *ast.Query:
		return a.analyzeTopLevelQuery(stmt, text)
	case *ast.Compound:
		for _, part := range stmt.Statements {
			a.executeStatement(part, text)
		}
	case *ast.CreateTable:
		a.createTable(stmt)
	case *ast.AlterTable:
		a.alterTable(stmt)
	case *ast.CreateIndex:
		a.createIndex(stmt)
	case *ast.CreateView:
		a.createView(stmt)
	case *ast.CreateType:
		a.createType(stmt)
	case *ast.AddEnumLabel:
		a.addEnumLabel(stmt)
	case *ast.CreateCollation:
		a.createCollation(stmt)
	case *ast.DefineSequence:
		a.defineSequence(stmt)
	case *ast.Routine:
		a.addRoutine(stmt)
	case *ast.Insert:
		a.insertRows(stmt)
	case *ast.Copy:
		a.copyRows(stmt)
	case *ast.Update:
		a.updateRows(stmt)
	case *ast.Delete:
		a.deleteRows(stmt)
	case *ast.Merge:
		a.mergeRows(stmt)
	case *ast.Change:
		a.executeChange(stmt)
	case *ast.Truncate:
		a.truncateTables(stmt)
	case *ast.Drop:
		a.dropObject(stmt)
	case *ast.Set:
		a.applySetting(stmt)
	case *ast.SetSearchPath:
		a.setSearchPath(stmt)
	case *ast.Analyze:
		a.markAnalyzed(stmt)
	case *ast.NoOp:
	default:
		a.failf(stmt.Position(), "statement type %T is not supported", stmt)
	}
	return nil
}

// executeChange executes stmt with its CTEs in scope. The RETURNING list is analyzed for its errors, and not evaluated.
func (a *analyzer) executeChange(stmt *ast.Change) {
	clause := &ast.Query{With: stmt.With, Recursive: stmt.Recursive}
	a.pushCTEs(clause, nil)
	if stmt.Returning != nil {
		a.analyzeSelect(stmt.Returning, nil, nil)
	}
	a.executeStatement(stmt.Statement, "")
	a.popCTEs(clause)
}
