package pyspark

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/pyspark/catalyst"
	"github.com/planlab/planlab/pyspark/internal/remote"
	"github.com/planlab/planlab/pyspark/internal/session"
)

// actionCheck is the state of the check of one action.
type actionCheck struct {
	*server
	ctx      context.Context
	channel  *remote.Channel
	event    *callEvent
	returned returnEvent
	action   Action

	// session is a clone of the job's, and engine runs SQL in it.
	session *session.Session
	engine  *sqlengine.Engine
	dialect *dialect.Dialect
	// exporter is the Java object that produced export.
	exporter remote.Value
	export   *catalyst.Export
	// sqlTexts has the subplans that spark.sql returned, by node.
	sqlTexts map[int]sqlText
	plan     *catalyst.Plan
	// query is what the naive path evaluates: that of plan, or one in which planlab has analyzed analyzedTextCount SQL texts.
	query             *logical.Query
	analyzedTextCount int
	inputsByNode      map[int]*input
	// isInSpark is true once an input or a result has exceeded the size limit.
	isInSpark bool
	// write is nil unless the action is a write whose files can be read back.
	write *fileWrite
	notes []string
}

// exportPlan opens a session, and exports the plan of the action on dataFrame.
func (c *actionCheck) exportPlan(dataFrame remote.Value) error {
	plan, jobSession := session.GetPlan(dataFrame), dataFrame.Call("sparkSession")
	className, err := session.GetClassName(plan)
	if err != nil {
		return err
	}
	if className == "CommandResult" && c.event.Method != checkMethod {
		return errNotAnAction
	}
	if err := c.openSession(jobSession); err != nil {
		return err
	}
	return c.exportQuery(jobSession, c.addActionOperators(plan))
}

func (c *actionCheck) openSession(jobSession remote.Value) (err error) {
	release, err := jobSession.Call("version").Decode[string]()
	if err != nil {
		return err
	}
	if dialect.Release(release).Before(3, 5) {
		return fmt.Errorf("checking a job requires Spark 3.5 or later, got %s", release)
	}
	if !jobSession.Call("sparkContext").Call("getLocalProperty", "sql.streaming.queryId").IsNull() {
		if c.isFirstOccurrence("streaming") {
			c.invokeCallback(c.OnNotice, c.action.String()+" is in a streaming query, whose actions are not checked")
		}
		return errNotAnAction
	}
	c.session, err = session.Open(c.channel, jobSession, c.directory)
	return err
}

// exportQuery exports and imports plan, which must be a query.
func (c *actionCheck) exportQuery(jobSession, plan remote.Value) error {
	c.exporter = c.channel.Action().Call("create_java_object", catalyst.ExporterSource, catalyst.ExporterClass)
	text, err := c.exporter.Call("export", jobSession, plan).Decode[string]()
	if err := cmp.Or(err, c.exporter.Call("registerFunction", c.session.Spark).Err()); err != nil {
		return fmt.Errorf("exporting the plan: %w", err)
	}
	if c.export, err = catalyst.Decode([]byte(text)); err != nil {
		return err
	}
	for i := range c.export.Nodes {
		if n := &c.export.Nodes[i]; n.CallSite != "" {
			n.CallSite = shortenPath(n.CallSite)
		}
	}
	if c.dialect, err = c.export.NewDialect(); err != nil {
		return err
	}
	c.engine = sqlengine.NewHosted(c.dialect, c.session, sqlengine.Options{Timeout: c.Timeout})
	if err := c.readAnnotations(jobSession, plan); err != nil {
		return err
	}
	return c.importQuery()
}

// importQuery sets c.plan and c.query. It must be called again when the tables of the inputs change, since a plan may have copies.
func (c *actionCheck) importQuery() (err error) {
	if c.plan, err = c.importNode(c.export.Root, nil); err != nil {
		return err
	}
	c.query, c.analyzedTextCount = c.plan.Query, 0
	c.analyzeSQLTexts()
	return nil
}

// importNode imports the subplan at node. Each node in replacedNodes becomes a scan of its table, which importNode sets.
func (c *actionCheck) importNode(node int, replacedNodes map[int]*logical.Table) (*catalyst.Plan, error) {
	export := *c.export
	export.Root = node
	options := catalyst.Options{Dialect: c.dialect, Delegate: c.engine, Now: time.Now(), ForcedInputs: map[int]bool{}}
	for node := range replacedNodes {
		options.ForcedInputs[node] = true
	}
	options.OpenInput = func(source *catalyst.Input) (*logical.Table, error) {
		if !options.ForcedInputs[source.Node] {
			return c.openInput(source)
		}
		replacedNodes[source.Node] = newInputTable(source)
		return replacedNodes[source.Node], nil
	}
	return catalyst.Import(c.ctx, &export, options)
}

// addActionOperators returns plan under the operators that Spark adds for the action.
func (c *actionCheck) addActionOperators(plan remote.Value) remote.Value {
	if !slices.Contains([]string{"count", "isEmpty", "show"}, c.event.Method) {
		return plan
	}
	dataFrame := c.session.Run(c.ctx, "createDataFrame", plan)
	switch c.event.Method {
	case "show": // it fetches one more row than it prints
		return session.GetPlan(dataFrame.Call("limit", min(max(c.event.Integers["n"], 0), maxShownRows)+1))
	case "isEmpty":
		dataFrame = dataFrame.Call("limit", 1)
	}
	return session.GetPlan(c.session.Run(c.ctx, "createCountDataFrame", dataFrame))
}

// maxShownRows is the row count to which Spark limits the argument of show.
const maxShownRows = 1<<31 - 17

func (c *actionCheck) releaseObjects() {
	if c.session != nil {
		_ = c.session.Release(c.ctx) // Spark also frees a checkpoint once it is unreferenced
	}
	if c.export != nil {
		c.exporter.Call("release")
	}
}

// listUserCode returns the names of the job's functions that the check calls.
func (c *actionCheck) listUserCode() []string {
	names := c.export.ListUDFs()
	for node := range c.export.Nodes {
		if c.export.Nodes[node].Class != "LogicalRDD" {
			continue
		}
		isUserCode, err := c.session.Bridge.Call("runsPythonFunctions", c.exporter.Call("getPlan", node).Call("rdd")).Decode[bool]()
		if isUserCode || err != nil {
			return append(names, "the functions of an RDD")
		}
	}
	return names
}

func (c *actionCheck) runCheck() (*Report, error) {
	if userCode := strings.Join(c.listUserCode(), ", "); userCode != "" {
		if c.SkipsUserCode {
			return c.newSkippedReport("the action was not checked, since --skip-udfs forbids calling " + userCode + " again"), nil
		}
		if c.isFirstOccurrence("user code") {
			c.invokeCallback(c.OnNotice, fmt.Sprintf("checking %s calls %s again, and so repeats any side effects. "+
				"--skip-udfs leaves such actions unchecked.", c.action, userCode))
		}
		c.channel.ProtectAccumulators()
	}
	c.invokeCallback(c.OnProgress, "checking "+c.action.String())
	if err := c.loadInputs(func(*input) bool { return true }); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.listInputs(), func(in *input) bool { return in.IsVolatile }) {
		if err := c.importQuery(); err != nil {
			return nil, err
		}
	}
	actual, err := c.findActualRows()
	if err != nil {
		return nil, err
	}
	r := c.judgeRows(actual)
	if c.analyzedTextCount > 0 && r.Verdict != diff.Same {
		r = c.reviewAnalysis(r, actual)
	}
	if r.Verdict == diff.Different {
		probed, err := c.plan.ProbeNondeterminism(c.ctx)
		if err != nil {
			return nil, err
		}
		if probed != nil {
			c.plan, c.query = probed, probed.Query
			c.analyzedTextCount = 0
			c.notes = append(c.notes, "treated as nondeterministic, since another run may give other values: "+strings.Join(probed.Unrepeatable, ", "))
			r = c.judgeRows(actual)
		}
	}
	if r.Verdict != diff.Same && actual.source == WrittenRows {
		r, actual = c.reviewWrittenRows(r, actual)
	}
	report := &Report{Action: c.action, Report: r, RowSource: actual.source}
	if r.FailureSignature() != "" && !r.IsFunctionDispute() && !r.TimedOut() {
		c.investigateFailure(report)
	}
	c.completeReport(report)
	return report, nil
}

// judgeRows compares actual with the naive path. It moves the check to Spark if a result is too large to transfer.
func (c *actionCheck) judgeRows(actual actualRows) *diff.Report {
	q := *c.query
	if actual.isUnordered {
		q.Order = nil
	}
	r := c.compareRows(&q, actual)
	if !c.session.HasExceededLimit || c.isInSpark {
		return r
	}
	c.isInSpark = true
	if err := cmp.Or(c.loadInputs(func(*input) bool { return true }), c.importQuery()); err != nil {
		return c.newErrorReport(err).Report
	}
	return c.judgeRows(actual)
}

func (c *actionCheck) compareRows(q *logical.Query, actual actualRows) *diff.Report {
	return c.newChecker(q, actual).Check(c.ctx)
}

func (c *actionCheck) newChecker(q *logical.Query, actual actualRows) *diff.Checker {
	return diff.NewChecker(c.newPlanEngine(q, actual), q, diff.Options{OnEngine: c.isInSpark})
}
