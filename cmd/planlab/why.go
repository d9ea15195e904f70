package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/dbt"
	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/engine/stream"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/report"
)

type whyFlags struct {
	inputFlags
	report.WhyOptions
	stream         streamFlags
	project        dbtFlags
	upstreamDepth  int
	follow, expect string
	failOnFindings bool
}

func (a *app) newWhyCommand() *cobra.Command {
	var f whyFlags
	cmd := &cobra.Command{
		Use: "why SCRIPT", Short: "Report where rows were lost or multiplied, and the cause",
		Example: `  planlab why examples/lost-orders.sql
  planlab why examples/lost-orders.sql --follow "orders WHERE id = 3"
  planlab why examples/lost-orders.sql --expect "id = 4"
  planlab why --dbt target/manifest.json --select orders --engine postgres://localhost/shop`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !cmd.Flags().Changed("upstream"):
				f.upstreamDepth = dbt.AllUpstream
			case !f.project.isSet():
				return errors.New("--upstream requires --dbt")
			case f.upstreamDepth < 0:
				return fmt.Errorf("--upstream must be non-negative, got %d", f.upstreamDepth)
			}
			if f.project.isSet() {
				return a.withModels(cmd, &f.inputFlags, &f.project, args, func(s *modelSelection) error {
					return a.forEachModel(s, func(model *dbt.Node) error { return a.traceModel(s, &f, model) })
				})
			}
			return a.forEachQuery(cmd, &f.inputFlags, args, func(w *workspace, q *logical.Query) error { return a.traceQuery(w, &f, q) })
		},
	}
	f.registerFlags(cmd)
	f.stream.registerFlags(cmd)
	f.project.registerFlags(cmd)
	a.registerFormatFlag(cmd, "dot", "html")
	flags := cmd.Flags()
	flags.StringVar(&f.follow, "follow", "", "trace some rows through the query: `'TABLE WHERE condition'`")
	flags.StringVar(&f.expect, "expect", "", "explain why the result has no row that satisfies this `predicate` on its columns")
	flags.IntVar(&f.upstreamDepth, "upstream", 0, "with --dbt, trace only this many `levels` of upstream models, and read the rest as stored (default: all)")
	flags.BoolVar(&f.ShowAll, "all", false, "describe every finding, and list every table, CTE and model")
	flags.BoolVar(&f.ShowOperators, "operators", false, "show the rows in and out of each operator too")
	flags.BoolVar(&f.failOnFindings, "fail-on-findings", false, "exit with status 1 if there is a finding")
	return cmd
}

func (a *app) traceQuery(w *workspace, f *whyFlags, q *logical.Query) error {
	r, err := a.traceRows(w, f, q)
	switch {
	case err != nil:
		return err
	case a.format == "json":
		return render.WriteWhyJSON(a.out, r)
	case a.format == "text":
		a.text.WriteWhy(r, f.WhyOptions)
	default:
		a.page.Add(render.NewWhySection(r))
	}
	return nil
}

// traceModel traces rows through model and its upstream models, except the selected ones, which have their own reports.
func (a *app) traceModel(s *modelSelection, f *whyFlags, model *dbt.Node) error {
	analysis, err := model.Expand(s.session, f.upstreamDepth, s.models)
	if err != nil {
		return err
	}
	r, err := a.traceRows(s.workspace, f, analysis.Query)
	if err != nil {
		return err
	}
	rowCounts := map[string]int64{}
	for _, stage := range r.Stages {
		if stage.Kind == why.ModelStage && stage.Counted {
			rowCounts[stage.Name] = stage.RowsOut
		}
	}
	analysis.CheckRowCounts(s.ctx, s.engine, rowCounts)
	options := f.WhyOptions
	options.Notes = analysis.Notes.List()
	if a.format == "text" {
		a.text.WriteWhy(r, options)
		return nil
	}
	writeJSON := func(out io.Writer) error { return render.WriteWhyJSON(out, r, options.Notes...) }
	return a.writeModelResult(model, render.NewWhySection(r, options.Notes...), writeJSON)
}

// traceRows analyzes q behind a progress line, and records the exit status of --fail-on-findings.
func (a *app) traceRows(w *workspace, f *whyFlags, q *logical.Query) (*why.Report, error) {
	progress := render.NewProgress("tracing the rows")
	defer progress.Close()
	r, err := w.analyzeRowLoss(f, q)
	if err == nil && f.failOnFindings && len(r.Findings) > 0 {
		a.recordExitStatus(exitFindings)
	}
	return r, err
}

func (w *workspace) analyzeRowLoss(f *whyFlags, q *logical.Query) (*why.Report, error) {
	if err := w.beginSnapshot(q); err != nil {
		return nil, err
	}
	var late []why.Finding
	if f.stream.watermark != "" {
		options, err := f.stream.parseOptions()
		if err != nil {
			return nil, err
		}
		replayed, err := stream.Replay(w.ctx, q, options)
		if err != nil {
			return nil, err
		}
		q, late = replayed.Query, why.NewLateFindings(replayed.Operator, replayed.Late)
	}
	r, err := why.Analyze(w.ctx, q)
	if err != nil {
		return nil, err
	}
	r.Add(late...)
	if f.follow != "" {
		if err := r.Follow(w.ctx, q, f.follow); err != nil {
			return nil, err
		}
	}
	if f.expect != "" {
		return r, r.Expect(w.ctx, q, f.expect)
	}
	return r, nil
}
