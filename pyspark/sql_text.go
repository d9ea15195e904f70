package pyspark

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/pyspark/internal/remote"
	"github.com/planlab/planlab/pyspark/internal/session"
	"github.com/planlab/planlab/sql"
)

// sqlText is the argument of a call of spark.sql, and the plan that it returned.
type sqlText struct {
	text string
	plan remote.Value
}

// writeCommandPattern matches the classes of the commands that write the rows of their member query.
var writeCommandPattern = regexp.MustCompile(`^(InsertInto|AppendData|Overwrite|(Create|Replace)\w*TableAsSelect)`)

// handleSQLCall checks a statement that writes a query's rows, and records the text of a query for its later actions.
func (c *actionCheck) handleSQLCall() (*Report, error) {
	if err := c.waitForReturn(); err != nil {
		return nil, err
	}
	result := c.channel.Action().Call("get_result_dataframe")
	plan, jobSession := result.Call("queryExecution").Call("analyzed"), result.Call("sparkSession")
	className, _ := session.GetClassName(plan) // on error, the call is not an action
	if writeCommandPattern.MatchString(className) {
		c.action.Name = "write"
		if !c.reserveCheck() {
			return nil, errNotAnAction
		}
		if err := c.openSession(jobSession); err != nil {
			return nil, err
		}
		if err := c.exportQuery(jobSession, plan.Call("query")); err != nil {
			return nil, err
		}
		return c.runCheck()
	}
	text := c.event.Strings["sqlQuery"]
	if c.event.Lengths["args"]+c.event.Lengths["kwargs"] == 0 && !strings.Contains(text, "${") { // Spark substitutes ${variable}
		session.NewBridge(c.channel).Call("annotatePlan", plan, formatSettingsHash(jobSession)+text)
	}
	return nil, errNotAnAction
}

// formatSettingsHash returns the prefix of the annotation of a plan. The rest is the text from which Spark analyzed that.
func formatSettingsHash(spark remote.Value) string {
	hash, _ := spark.Call("conf").Call("getAll").Call("hashCode").Decode[int]() // an error also fails the next call
	return fmt.Sprint(hash, " ")
}

// readAnnotations sets c.sqlTexts to the texts in plan that were analyzed under the current settings.
func (c *actionCheck) readAnnotations(jobSession, plan remote.Value) error {
	pairs, err := c.session.Bridge.Call("findAnnotations", plan).ListItems()
	c.sqlTexts = map[int]sqlText{}
	for pair := range slices.Chunk(pairs, 2) {
		annotation, annotationErr := pair[1].Decode[string]()
		node, nodeErr := c.exporter.Call("findNode", pair[0]).Decode[int]()
		if err := errors.Join(annotationErr, nodeErr); err != nil {
			return err
		}
		if text, isCurrent := strings.CutPrefix(annotation, formatSettingsHash(jobSession)); isCurrent && node >= 0 {
			c.sqlTexts[node] = sqlText{text, pair[0]}
		}
	}
	return err
}

// analyzeSQLTexts replaces, in c.query, Spark's analysis of each SQL text by planlab's, so that Spark's analyzer is checked too.
// It leaves a plan with UDFs as it is, since their names may shadow those of built-in functions.
func (c *actionCheck) analyzeSQLTexts() {
	if len(c.sqlTexts) == 0 || len(c.export.ListUDFs()) > 0 {
		return
	}
	analysis := &textAnalysis{actionCheck: c, texts: map[int]*logical.Query{}, views: map[int]*logical.View{}}
	q, err := analysis.buildQuery(c.export.Root)
	if err != nil || analysis.count == 0 {
		return
	}
	q.Dialect = c.dialect
	c.query, c.analyzedTextCount = sql.NewDelegation(c.ctx, c.engine).Attach(q), analysis.count
}

// textAnalysis builds a query from Catalyst's plan and from the SQL texts of its subplans.
type textAnalysis struct {
	*actionCheck
	// texts has the query of each node in sqlTexts, or nil if planlab does not accept its text. views has the relations that those read.
	texts map[int]*logical.Query
	views map[int]*logical.View
	// count is the number of texts that were accepted.
	count int
}

// buildQuery returns the query of the subplan at root.
func (a *textAnalysis) buildQuery(root int) (*logical.Query, error) {
	if q := a.analyzeText(root); q != nil {
		return q.WithPlan(q.Plan), nil
	}
	tables := map[int]*logical.Table{}
	for node := range a.sqlTexts {
		if node < root && a.analyzeText(node) != nil { // a subplan precedes its parent
			tables[node] = nil
		}
	}
	plan, err := a.importNode(root, tables)
	if err != nil {
		return nil, err
	}
	views, q := map[*logical.Table]*logical.View{}, plan.Query
	for node, table := range tables {
		text := a.texts[node]
		if table == nil {
			continue
		}
		views[table] = &logical.View{Name: table.Name, Plan: text.Plan}
		if len(text.Order) == 0 {
			continue
		}
		limited := applyRootLimit(q, table, text)
		if limited == nil {
			return nil, errors.New("an operator may depend on the order of a SQL text's rows")
		}
		q = limited
	}
	return replaceScans(q, views), nil
}

// applyRootLimit returns the first rows of text, in its order, if q is a limit on a scan of table. Otherwise it returns nil.
func applyRootLimit(q *logical.Query, table *logical.Table, text *logical.Query) *logical.Query {
	limit, isLimit := q.Plan.(*logical.Limit)
	if !isLimit || len(limit.Order)+len(limit.PartitionBy) > 0 {
		return nil
	}
	if scan, isScan := limit.Input.(*logical.Scan); !isScan || scan.Table != table {
		return nil
	}
	ordered := *limit
	ordered.Input, ordered.Order = text.Plan, text.Order
	return text.WithPlan(&ordered)
}

// replaceScans returns q with each scan of a table in views replaced by a reference to its view.
func replaceScans(q *logical.Query, views map[*logical.Table]*logical.View) *logical.Query {
	replacements := map[logical.Plan]logical.Plan{}
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if scan, isScan := p.(*logical.Scan); isScan && views[scan.Table] != nil {
			replacements[p] = &logical.ViewRef{View: views[scan.Table], Cols: scan.Cols, Ordinals: scan.Ordinals, Position: scan.Position}
		}
	}}.VisitGraph(q.Plan)
	return logical.ReplacePlans(q, replacements)
}

// analyzeText returns planlab's analysis of the text at node. It returns nil if there is none, if planlab does not accept
// it, or if Spark gives the columns other types.
func (a *textAnalysis) analyzeText(node int) *logical.Query {
	text, hasText := a.sqlTexts[node]
	if q, isKnown := a.texts[node]; isKnown || !hasText {
		return q
	}
	a.texts[node] = nil
	s, views := sql.NewSession(a.dialect), map[*logical.Table]*logical.View{}
	s.Delegation = sql.NewDelegation(a.ctx, a.engine)
	s.Lookup = func(name []string) (*logical.Table, error) {
		view, err := a.resolveRelation(text.plan, name)
		if err != nil {
			return nil, err
		}
		table := &logical.Table{Name: view.Name, Source: logical.DeferredSource{}}
		for _, column := range view.Plan.Columns() {
			table.Columns = append(table.Columns, logical.TableColumn{Name: column.Name, Type: column.DataType})
		}
		views[table] = view
		return table, nil
	}
	q, err := s.OneQuery(sql.Source{File: "spark.sql", Text: text.text})
	if err != nil {
		return nil
	}
	imported, err := a.importNode(node, map[int]*logical.Table{node: nil})
	hasSameType := func(own, spark *logical.Column) bool { return own.DataType.Equal(spark.DataType) }
	if err != nil || !slices.EqualFunc(q.Columns(), imported.Query.Columns(), hasSameType) {
		return nil
	}
	a.texts[node] = replaceScans(q, views)
	a.count++
	return a.texts[node]
}

// resolveRelation returns the table or view that Spark resolved name to when it analyzed plan.
func (a *textAnalysis) resolveRelation(plan remote.Value, name []string) (*logical.View, error) {
	pairs, err := a.session.Bridge.Call("findRelations", plan).ListItems()
	if err != nil {
		return nil, err
	}
	var matches []int
	for pair := range slices.Chunk(pairs, 2) {
		var qualified []string
		text, nameErr := pair[1].Decode[string]()
		node, nodeErr := a.exporter.Call("findNode", pair[0]).Decode[int]()
		if err := errors.Join(nameErr, nodeErr, json.Unmarshal([]byte(text), &qualified)); err != nil {
			return nil, err
		}
		if len(qualified) >= len(name) && slices.EqualFunc(qualified[len(qualified)-len(name):], name, strings.EqualFold) {
			matches = append(matches, node)
		}
	}
	if len(slices.Compact(matches)) != 1 || matches[0] < 0 {
		return nil, fmt.Errorf("the name %s does not identify one relation of Spark's plan", strings.Join(name, "."))
	}
	node := matches[0]
	if a.views[node] == nil {
		q, err := a.buildQuery(node)
		if err != nil {
			return nil, err
		}
		a.views[node] = &logical.View{Name: name[len(name)-1], Plan: logical.SelectColumns(q.Plan, q.Columns())}
	}
	return a.views[node], nil
}

// reviewAnalysis returns the report to use in place of r, a verdict other than Same on planlab's own analysis. That is r only if
// Spark's analysis does not also explain it, so that the diagnosis runs on Catalyst's plan wherever it can.
func (c *actionCheck) reviewAnalysis(r *diff.Report, actual actualRows) *diff.Report {
	own := c.query
	c.query = c.plan.Query
	imported := c.judgeRows(actual)
	isAnalyzerAtFault := r.Verdict == diff.Different && imported.Verdict != diff.Different
	if !isAnalyzerAtFault {
		c.analyzedTextCount = 0
		return imported
	}
	c.query = own
	c.notes = append(c.notes, "the rows agree with Spark's analyzed plan, so the difference arises in Spark's analysis of the SQL text")
	return r
}
