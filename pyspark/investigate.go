package pyspark

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/diff/blame"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/pyspark/catalyst"
	"github.com/planlab/planlab/pyspark/internal/remote"
	"github.com/planlab/planlab/pyspark/internal/session"
)

// investigation is the diagnosis of one failed check. It runs the job's own Catalyst plans, and leaves shrinking to package diff.
type investigation struct {
	*actionCheck
	report *Report
	// signature is the FailureSignature of the report.
	signature string
	// usesCache is true if Spark answers part of the plan from the job's cached data.
	usesCache bool
	// deadline ends the search for the operator. The rest of the budget is for package diff.
	deadline time.Time
	// checkpoints has the plans that replace inputs, by node.
	checkpoints map[int]remote.Value
}

// confirmationRunCount is the number of reruns of which one must fail if the job's own run cannot be repeated exactly.
const confirmationRunCount = 3

// investigateFailure sets the diagnosis and the workaround of r. It changes the verdict to Undetermined if planlab may have seen
// other inputs than the job did.
func (c *actionCheck) investigateFailure(r *Report) {
	in := &investigation{actionCheck: c, report: r, signature: r.FailureSignature()}
	start := time.Now()
	if c.Budget.Timeout > 0 {
		in.deadline = start.Add(c.Budget.Timeout / 2)
	}
	c.invokeCallback(c.OnProgress, "diagnosing "+c.action.String())
	if reason := in.findUnstableInput(); reason != "" {
		r.Verdict, r.Reason = diff.Undetermined, reason
		return
	}
	plan, _ := c.newPlanEngine(c.query, in.runSubplan(c.export.Root, nil)).Explain(c.ctx, c.query) // on error, no cache is assumed
	in.usesCache = strings.Contains(plan, "InMemoryRelation")
	in.isolateInputs()
	q := *c.query
	if r.RowSource == WrittenRows {
		q.Order = nil
	}
	checker := c.newChecker(&q, in.runSubplan(c.export.Root, nil))
	if reason := in.findUnrepeatableCause(checker); reason != "" {
		r.Verdict, r.Reason = diff.Undetermined, reason
		return
	}
	var operator logical.Plan
	if c.analyzedTextCount > 0 { // the fault is already in Catalyst's plan, so only SQL can be diagnosed
		checker = diff.NewChecker(c.engine, &q, diff.Options{OnEngine: c.isInSpark})
	} else {
		operator = in.locateOperator()
	}
	budget, subject := c.Budget, *r.Report
	budget.Timeout -= min(time.Since(start), budget.Timeout/2)
	budget.OnProgress = func(status string) { c.invokeCallback(c.OnProgress, c.action.String()+": "+status) }
	subject.Query = &q
	d := checker.Diagnose(c.ctx, &subject, budget)
	r.Diagnosis = d
	if operator != nil && !d.NotReproducible {
		d.Operator = operator
		d.Incomplete = slices.DeleteFunc(d.Incomplete, func(stage diff.Stage) bool { return stage == diff.StageLocation })
	}
	d.PassesWithCheckpoint = false // the workaround says so, for the job's own plan
	in.findWorkaround(d)
	if d.Shrunk != nil && !catalyst.IsStandalone(d.Shrunk) {
		c.notes = append(c.notes, "the reproducer needs a UDF or another expression of the job, so it cannot be replayed outside the job")
	}
}

// isolateInputs makes the many runs of a diagnosis independent of the job's cache, and of Python workers for the job's RDDs.
func (in *investigation) isolateInputs() {
	in.checkpoints = map[int]remote.Value{}
	for _, input := range in.listInputs() {
		if origin, ok := in.session.Origins[input.table]; ok && in.usesCache {
			in.session.Origins[input.table] = bypassCache(origin)
		}
		if input.className != "LogicalRDD" || input.table.InEngine {
			continue
		}
		if checkpoint := in.session.CreateCheckpoint(in.ctx, in.newRerun(input.plan).dataFrame); checkpoint.Err() == nil {
			in.checkpoints[input.Node], in.session.Origins[input.table] = session.GetPlan(checkpoint), checkpoint
		}
	}
}

// runSubplan returns a rerun of the Catalyst plan at node, with the plans in replacements in place of their nodes.
// It bypasses the job's cache, which would hide the effect of a setting.
func (in *investigation) runSubplan(node int, replacements map[int]remote.Value) actualRows {
	var nodes []int
	var plans []any
	for replaced, plan := range replacements {
		nodes, plans = append(nodes, replaced), append(plans, plan)
	}
	for _, input := range in.listInputs() {
		_, isReplaced := replacements[input.Node]
		checkpoint, hasCheckpoint := in.checkpoints[input.Node]
		switch {
		case isReplaced:
		case hasCheckpoint:
			nodes, plans = append(nodes, input.Node), append(plans, checkpoint)
		case in.usesCache:
			nodes, plans = append(nodes, input.Node), append(plans, session.GetPlan(bypassCache(in.newRerun(input.plan).dataFrame)))
		}
	}
	return in.newRerun(in.exporter.Call("replacePlans", node, in.session.Bridge.Call("zipLists", nodes, plans)))
}

// bypassCache returns dataFrame under a filter that keeps every row. No plan that is built on the result matches a cached one.
func bypassCache(dataFrame remote.Value) remote.Value { return dataFrame.Call("where", "true") }

// findUnstableInput returns why the job may have read other rows from an input than planlab did, or "".
func (in *investigation) findUnstableInput() string {
	if in.report.Verdict != diff.Different {
		return ""
	}
	if changed := in.findChangedInput(); changed != nil {
		return fmt.Sprintf("the input %s has other rows each time that it is read. To check the action, checkpoint that input", changed.table.Name)
	}
	if lenient := in.findMalformedInput(); lenient != nil {
		return fmt.Sprintf("which records of %s count as malformed depends on the columns that a query reads. "+
			"To make that definite, checkpoint the DataFrame after reading it", lenient.table.Name)
	}
	return ""
}

// findUnrepeatableCause returns why a mismatch that checker does not find again need not be a fault of Spark, or "".
func (in *investigation) findUnrepeatableCause(checker *diff.Checker) string {
	isExternal := func(input *input) bool {
		return input.fileHash == "" && input.className != "LogicalRDD" && !slices.Contains(constantClasses, input.className)
	}
	var cause string
	switch inputs := in.listInputs(); {
	case in.report.Verdict != diff.Different:
		return ""
	case in.usesCache:
		cause = "the job read cached rows, which may be older than their source"
	case len(in.export.ListUDFs()) > 0:
		cause = "a UDF may have returned other values to the job"
	case slices.ContainsFunc(inputs, isExternal):
		cause = "the input " + inputs[slices.IndexFunc(inputs, isExternal)].table.Name + " may have changed since the job read it"
	default:
		return ""
	}
	for range confirmationRunCount {
		if checker.Check(in.ctx).Verdict == diff.Different {
			return ""
		}
	}
	return fmt.Sprintf("the difference did not recur in %d reruns, and %s", confirmationRunCount, cause)
}

// findMalformedInput returns a text input that drops or reports malformed records, if the action passes once Spark parses all
// columns of such inputs. Otherwise it returns nil.
func (in *investigation) findMalformedInput() (found *input) {
	checkpoints := map[int]remote.Value{}
	for _, input := range in.listInputs() {
		if isLenient, _ := in.session.Bridge.Call("handlesMalformedRecords", input.plan).Decode[bool](); isLenient {
			found, checkpoints[input.Node] = input, session.GetPlan(in.session.CreateCheckpoint(in.ctx, in.newRerun(input.plan).dataFrame))
		}
	}
	if found == nil || in.compareRows(in.query, in.runSubplan(in.export.Root, checkpoints)).Verdict == diff.Different {
		return nil
	}
	return found
}

func (in *investigation) isExpired() bool {
	return !in.deadline.IsZero() && time.Now().After(in.deadline)
}

// locateOperator returns an operator whose Catalyst subplan fails while those of its inputs do not, or nil if that is unknown.
func (in *investigation) locateOperator() logical.Plan {
	isFailing, isInconclusive := map[int]bool{in.export.Root: true}, false
	operator := blame.LocateOperator(in.query, func(subquery *logical.Query) bool {
		source := in.plan.FindOperator(subquery.Plan)
		if source == nil || !source.IsIndependent {
			return false
		}
		if _, isKnown := isFailing[source.Node]; !isKnown && !in.isExpired() {
			isFailing[source.Node] = in.isSubplanFailing(source.Node)
		}
		result, isKnown := isFailing[source.Node]
		isInconclusive = isInconclusive || !isKnown
		return result
	})
	if isInconclusive {
		return nil
	}
	return in.findPrincipalOperator(operator)
}

func (in *investigation) isSubplanFailing(node int) bool {
	in.invokeCallback(in.OnProgress, in.action.String()+": finding the first operator that differs")
	plan, err := in.importNode(node, nil) // it fails for a subplan with outer references
	return err == nil && in.compareRows(plan.Query, in.runSubplan(node, nil)).FailureSignature() == in.signature
}

// findPrincipalOperator returns the operator that best represents the Catalyst operator from which located was imported.
// The others are projections and references that the importer added.
func (in *investigation) findPrincipalOperator(located logical.Plan) logical.Plan {
	source := in.plan.FindOperator(located)
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if other := in.plan.FindOperator(p); other != nil && source != nil && other.Node == source.Node && isAuxiliary(located) && !isAuxiliary(p) {
			located = p
		}
	}}.VisitGraph(in.query.Plan)
	return located
}

func isAuxiliary(p logical.Plan) bool {
	switch p.(type) {
	case *logical.Project, *logical.ViewRef:
		return true
	default:
		return false
	}
}

// findWorkaround sets the workaround of the report to a change with which the whole action was seen to pass.
func (in *investigation) findWorkaround(d *diff.Diagnosis) {
	if d.Blame == nil {
		in.findCheckpointWorkaround(d)
		return
	}
	switches := d.Blame
	if !d.BlameIsCombination {
		switches = switches[:1]
	}
	settings, _ := in.engine.ResolveSwitches(in.ctx, switches) // on error there are none
	for _, setting := range settings {
		in.report.Workaround += fmt.Sprintf("spark.conf.set(%s, %s)\n", strconv.Quote(setting.Name), strconv.Quote(setting.Value))
	}
}

// maxCheckpointTrials bounds the operators whose inputs findCheckpointWorkaround tries to checkpoint.
const maxCheckpointTrials = 6

// findCheckpointWorkaround tries checkpoints of the inputs of d.Operator, and then of the operators below it, since
// a checkpoint hides a fault only in some positions.
func (in *investigation) findCheckpointWorkaround(d *diff.Diagnosis) {
	if d.Operator == nil || d.FailureCount < d.RunCount || in.analyzedTextCount > 0 {
		return
	}
	operators := map[int]*catalyst.Operator{}
	for i, operator := range in.plan.Operators {
		operators[operator.Node] = &in.plan.Operators[i]
	}
	queue := []*catalyst.Operator{in.plan.FindOperator(d.Operator)}
	for i := 0; i < min(len(queue), maxCheckpointTrials) && queue[i] != nil; i++ {
		checkpoints := map[int]remote.Value{}
		for _, child := range queue[i].Children {
			checkpoint := in.session.CreateCheckpoint(in.ctx, in.runSubplan(child, nil).dataFrame)
			if checkpoint.Err() == nil { // a correlated subquery cannot run alone
				checkpoints[child] = session.GetPlan(checkpoint)
			}
			if operators[child] != nil && operators[child].IsIndependent {
				queue = append(queue, operators[child])
			}
		}
		if len(checkpoints) == 0 {
			continue
		}
		if r := in.compareRows(in.query, in.runSubplan(in.export.Root, checkpoints)); r.Verdict != diff.Different && r.Err == nil {
			in.report.Workaround = fmt.Sprintf("df = df.localCheckpoint()  # for each input df of the %s\n", describeOperator(queue[i]))
			return
		}
	}
}
