package main

import (
	"fmt"
	"io"
	"time"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/dbt"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/report"
)

// diffModels checks each of the selected models on both paths, and writes one summary.
func (a *app) diffModels(s *modelSelection, f *diffFlags) error {
	summary := &render.ModelSummary{Engine: s.engine.Info()}
	for i, model := range s.models {
		result := render.ModelResult{Name: model.Name, File: model.GetFile(), SkipReason: s.getSkipReason(model)}
		if result.SkipReason == "" {
			start, title := time.Now(), fmt.Sprintf("checking %s (%d of %d)", model.Name, i+1, len(s.models))
			err := callRecovering(func() error { return a.diffModel(s, f, model, title, &result) })
			if s.ctx.Err() != nil {
				return nil
			}
			if err != nil {
				result.SetError(err)
				a.writeModelError(s.workspace, model, err)
				a.printStack(err)
			}
			result.Duration = time.Since(start)
			a.recordExitStatus(result.Verdict.ExitCode())
		}
		summary.Results = append(summary.Results, result)
		if err := a.out.Flush(); err != nil {
			return err
		}
	}
	switch a.format {
	case "text":
		summary.WriteText(a.text)
	case "junit":
		return summary.WriteJUnit(a.out)
	case "json":
		a.printNote(summary.FormatTotals())
	default:
		a.page.SetSummary(summary.NewSection())
	}
	return nil
}

// diffModel checks model and sets the outcome in result. It also writes the report, if the format is JSON or a page.
func (a *app) diffModel(s *modelSelection, f *diffFlags, model *dbt.Node, title string, result *render.ModelResult) error {
	analysis, err := model.Analyze(s.session)
	if err != nil {
		return err
	}
	r, err := s.checkPaths(f, analysis.Query, title)
	if err != nil {
		return err
	}
	if s.ctx.Err() != nil || r.Verdict == diff.Error && r.Diagnosis == nil {
		return r.Err
	}
	a.printStack(r.Err)
	r.Notes = append(analysis.Notes.List(), r.Notes...)
	result.Verdict, result.RowCount, result.Section = r.Verdict, r.ActualCount, report.NewDiffSection(r)
	result.Notes = analysis.Notes
	section := &report.Section{}
	if a.format == "html" || a.format == "dot" {
		section = render.NewReportSection(r, explain.OutlineBothPaths(s.ctx, s.engine, r, !s.onEngine))
	}
	if err := a.writeModelResult(model, section, func(out io.Writer) error { return render.WriteReportJSON(out, r) }); err != nil {
		return err
	}
	if err := a.saveReproducer(f, r); err != nil {
		a.reportError(err)
	}
	return nil
}
