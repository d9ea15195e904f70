package dbt

import (
	dbsql "database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // creates the test databases

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/engine/sqlite"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// openDatabase returns a SQLite engine whose database has the source table sales and the result of statements, and its session.
func openDatabase(t *testing.T, statements string) (engine.Engine, *sql.Session) {
	path := filepath.Join(t.TempDir(), "shop.db")
	db := plantest.Must(dbsql.Open("sqlite", path))
	plantest.Must(db.Exec("CREATE TABLE sales (id INT, amount INT); INSERT INTO sales VALUES (1, 10), (2, 20), (3, 30);" + statements))
	plantest.AssertEqual(t, db.Close(), nil)
	e := plantest.Must(sqlite.Open(t.Context(), path, sqlengine.Options{}))
	t.Cleanup(func() { plantest.AssertEqual(t, e.Close(), nil) })
	return e, engine.NewSession(t.Context(), e.Dialect(), e)
}

// newChain returns a project in which the model final reads the model middle, which reads the source sales.
func newChain(materialization, middleTemplate string) project {
	p := project{}
	p.add("source.shop.pos.sales", "", nil)
	p.addModel("middle", materialization, strings.ReplaceAll(middleTemplate, "SALES", "{{ ref('source.shop.pos.sales') }}"))
	p.addModel("final", "table", "select sum(amount) as total\nfrom {{ ref('model.shop.middle') }}")
	return p
}

func assertAnalysis(t *testing.T, a *Analysis, expectedTotal, expectedNote string) {
	t.Helper()
	plantest.AssertEqual(t, plantest.Must(naive.EvaluateRows(t.Context(), a.Query))[0][0].String(), expectedTotal)
	notes := strings.Join(a.Notes.List(), "\n")
	if expectedNote == "" {
		plantest.AssertEqual(t, notes, "")
	}
	plantest.AssertErrorContains(t, errors.New(notes), expectedNote)
}

func TestUpstreamModels(t *testing.T) {
	const (
		query  = "select * from SALES where id > 1"
		stored = "CREATE TABLE middle AS SELECT * FROM sales WHERE id = 1"
	)
	for name, c := range map[string]struct {
		materialization, template, database string
		overrides                           object
		// The total and a part of the notes, of Analyze and of Expand.
		analyzed, expanded [2]string
	}{
		"stale rows": {"table", query, stored, nil, [2]string{"10"}, [2]string{"50", "model middle is 1 in the engine, but its SQL now gives 2"}},
		"current":    {"table", query, "CREATE TABLE middle AS SELECT * FROM sales WHERE id > 1", nil, [2]string{"50"}, [2]string{"50"}},
		"stale view": {"view", query, "CREATE VIEW middle AS SELECT * FROM sales", nil, [2]string{"60"}, [2]string{"50", "is 3 in the engine"}},
		"stale columns": {"table", query, "CREATE TABLE middle AS SELECT id FROM sales WHERE id > 1", nil,
			[2]string{"50", "which are stale"}, [2]string{"50"}},
		"not built": {"table", query, "", nil, [2]string{"50", "not built"}, [2]string{"50", "not built"}},
		"ephemeral": {"ephemeral", query, stored, nil, [2]string{"50"}, [2]string{"50"}},
		"incremental": {"incremental", "select * from SALES where id > (select max(id) from {{ this }})", stored, nil,
			[2]string{"10"}, [2]string{"10", "materialization incremental"}},
		"first incremental run": {"incremental", query, "", nil, [2]string{"50", "not built"}, [2]string{"50", "not built"}},
		"snapshot":              {"snapshot", query, stored, object{"resource_type": "snapshot"}, [2]string{"10"}, [2]string{"10"}},
		"not compiled":          {"table", query, stored, object{"compiled_code": nil}, [2]string{"10"}, [2]string{"10", "dbt compile"}},
		"Python":                {"table", "import x", stored, object{"language": "python"}, [2]string{"10"}, [2]string{"10", "not written in SQL"}},
		"invalid":               {"table", "select absent from SALES", stored, nil, [2]string{"10"}, [2]string{"10", "unknown column absent"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newChain(c.materialization, c.template)
			for key, value := range c.overrides {
				p["model.shop.middle"][key] = value
			}
			final := findNode(t, p.load(t), "final")
			e, session := openDatabase(t, c.database)
			analyzed := plantest.Must(final.Analyze(session))
			assertAnalysis(t, analyzed, c.analyzed[0], c.analyzed[1])
			plantest.AssertEqual(t, diff.Check(t.Context(), e, analyzed.Query, diff.Options{}).Verdict, diff.Same)
			expanded := plantest.Must(final.Expand(session, AllUpstream, nil))
			expanded.CheckRowCounts(t.Context(), e, map[string]int64{"middle": 2})
			assertAnalysis(t, expanded, c.expanded[0], c.expanded[1])
		})
	}
}

func TestPartlyReadViewIsNotStale(t *testing.T) {
	e, session := openDatabase(t, "CREATE VIEW middle AS SELECT * FROM sales")
	expanded := plantest.Must(findNode(t, newChain("view", "select * from SALES").load(t), "final").Expand(session, AllUpstream, nil))
	expanded.CheckRowCounts(t.Context(), e, map[string]int64{"middle": 1})
	assertAnalysis(t, expanded, "60", "")
}

func TestExpandStopsAtDepthAndBoundary(t *testing.T) {
	m := newChain("table", "select * from SALES").load(t)
	_, session := openDatabase(t, "CREATE TABLE middle AS SELECT * FROM sales WHERE id = 1")
	final := findNode(t, m, "final")
	assertAnalysis(t, plantest.Must(final.Expand(session, 0, nil)), "10", "not in this report: middle")
	assertAnalysis(t, plantest.Must(final.Expand(session, 1, nil)), "60", "")
	assertAnalysis(t, plantest.Must(final.Expand(session, 1, m.nodes)), "10", "not in this report: middle")
}

func TestEphemeralModelKeepsItsPositions(t *testing.T) {
	_, session := openDatabase(t, "")
	final := findNode(t, newChain("ephemeral", "select *\nfrom SALES\nwhere id > 1").load(t), "final")
	var locations []any
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if _, isFilter := p.(*logical.Filter); isFilter {
			file, line := p.Pos().StoredView.Model.LocateLine(p.Pos().Line)
			locations = append(locations, file, line)
		}
	}}.VisitGraph(plantest.Must(final.Expand(session, 0, nil)).Query.Plan)
	plantest.AssertEqual(t, locations, []any{"models/middle.sql", int32(3)})
}

func TestAnalysisErrors(t *testing.T) {
	_, session := openDatabase(t, "")
	for template, expected := range map[string]string{
		"delete from SALES":             "is not a query",
		"select 1; drop table SALES":    "more than one statement",
		"select *\nfrom SALES where ) ": "target/compiled/shop/models/middle.sql:2:",
		"select * from {{ this }}":      "model middle has no table main.middle in the engine: run `dbt build`",
	} {
		_, err := findNode(t, newChain("incremental", template).load(t), "final").Analyze(session)
		plantest.AssertErrorContains(t, err, expected)
	}
}

func TestSessionTablesReplaceNodes(t *testing.T) {
	p := newChain("table", "select * from SALES")
	p.add("source.shop.web.sales", "", object{"schema": "web"})
	final := findNode(t, p.load(t), "final")
	analyzeWithTable := func(name string) (*Analysis, error) {
		session := sql.NewSession(dialect.Of(dialect.SQLite))
		plantest.Must(session.Run(sql.Source{Text: strings.ReplaceAll(`CREATE TABLE "T_" (amount INT); INSERT INTO "T_" VALUES (7)`, "T_", name)}))
		return final.Analyze(session)
	}
	assertAnalysis(t, plantest.Must(analyzeWithTable("pos.sales")), "7", "")
	assertAnalysis(t, plantest.Must(analyzeWithTable("middle")), "7", "")
	_, err := analyzeWithTable("sales")
	plantest.AssertErrorContains(t, err, "table sales could be source pos.sales or source web.sales")
	_, err = analyzeWithTable("web.sales")
	plantest.AssertErrorContains(t, err, "source pos.sales has no table", "-t pos.sales=PATH")
}
