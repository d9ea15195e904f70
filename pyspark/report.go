package pyspark

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/pyspark/catalyst"
)

// Report is the outcome of the check of one action.
type Report struct {
	Action Action
	*diff.Report
	// RowSource is empty if no rows were compared.
	RowSource RowSource
	// IsInSpark is true if an input or a result exceeded the size limit, so that Spark ran the naive path too.
	IsInSpark bool
	// OperatorCount is the number of distinct operators of Catalyst's plan, apart from its leaves. IndependentCount of them
	// were evaluated by the naive path.
	OperatorCount, IndependentCount int
	// AnalyzedTextCount is the number of texts of spark.sql that planlab's own analyzer resolved.
	AnalyzedTextCount int
	// Trusted describes each part whose result both paths took from Spark, apart from the functions in Delegated.
	Trusted []string
	// Workaround is Python code with which the action passed the check, or empty.
	Workaround string
	// Plan is the folded plan with its hazards. It is nil if the plan could not be imported.
	Plan *explain.Stage
	// Paths and Why are set on request.
	Paths []*explain.Stage
	Why   *why.Report
}

func (c *actionCheck) newErrorReport(err error) *Report {
	r := &diff.Report{Verdict: diff.Error, Engine: engine.Info{Name: "Spark"}, Err: err}
	if c.engine != nil {
		r.Engine = c.engine.Info()
	}
	return &Report{Action: c.action, Report: r}
}

func (c *actionCheck) newSkippedReport(reason string) *Report {
	r := c.newErrorReport(errors.New(reason))
	r.Verdict, r.Reason = diff.Undetermined, reason
	return r
}

// describeOperator returns the class of operator, and its call site if that is known.
func describeOperator(operator *catalyst.Operator) string {
	if operator.Line == 0 {
		return operator.Class
	}
	return fmt.Sprintf("%s at %s:%d", operator.Class, operator.File, operator.Line)
}

// completeReport adds all that does not affect the verdict to r.
func (c *actionCheck) completeReport(r *Report) {
	r.IsInSpark, r.AnalyzedTextCount = c.isInSpark, c.analyzedTextCount
	c.listTrustedParts(r)
	r.Plan = explain.OutlineAnalyzedPlan(c.query)
	for i := range r.Choices {
		choice := &r.Choices[i]
		choice.Advice = c.formatDataFrameAdvice(choice.Operator, choice.Advice, choice.View != "")
	}
	if c.isInSpark {
		c.notes = append(c.notes, "an input or the result is too large for --max-input-size or for the driver's heap, so the check ran in Spark")
	}
	if c.OutlinesBothPaths && r.Verdict != diff.Error {
		e := c.newPlanEngine(r.Query, c.newRerun(c.exporter.Call("getPlan", c.export.Root)))
		r.Paths = explain.OutlineBothPaths(c.ctx, e, r.Report, !c.isInSpark)
	}
	if c.ExplainsRowLoss {
		c.explainRowLoss(r)
	}
	r.Notes = append(c.notes, r.Notes...)
}

func (c *actionCheck) listTrustedParts(r *Report) {
	switch _, isWholeText := c.sqlTexts[c.export.Root]; {
	case c.analyzedTextCount == 0:
		r.Trusted = append(r.Trusted, "Spark's analyzer")
	case !isWholeText:
		r.Trusted = append(r.Trusted, "Spark's analyzer, outside the SQL text")
	default:
		r.Trusted = append(r.Trusted, "Spark's analyzer, for the tables and views")
	}
	for i, operator := range c.plan.Operators {
		if len(operator.Children) > 0 {
			r.OperatorCount++
		}
		if len(operator.Children) > 0 && operator.IsIndependent {
			r.IndependentCount++
		}
		isInput := func(in *catalyst.Input) bool { return in.Node == operator.Node && !in.IsLeaf }
		if slices.ContainsFunc(c.plan.Inputs, isInput) {
			r.Trusted = append(r.Trusted, fmt.Sprintf("%s and its inputs (%s)", describeOperator(&c.plan.Operators[i]), operator.Reason))
		}
	}
	var sources []string
	for _, in := range c.plan.Inputs {
		if in.IsLeaf {
			source := c.inputsByNode[in.Node]
			sources = append(sources, source.table.Name+" ("+source.className+")")
		}
	}
	if sources != nil {
		r.Trusted = append(r.Trusted, "the rows of "+strings.Join(sources, ", "))
	}
}

func (c *actionCheck) explainRowLoss(r *Report) {
	if c.isInSpark {
		c.notes = append(c.notes, "--why needs the rows of the inputs, so it was skipped")
		return
	}
	var err error
	if r.Why, err = why.Analyze(c.ctx, c.query); err != nil {
		c.notes = append(c.notes, "--why failed: "+err.Error())
		return
	}
	for i := range r.Why.Findings {
		finding := &r.Why.Findings[i]
		finding.Advice = c.formatFindingAdvice(finding)
	}
}
