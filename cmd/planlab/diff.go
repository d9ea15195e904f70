package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
)

type diffFlags struct {
	inputFlags
	stream           streamFlags
	project          dbtFlags
	corpusDirectory  string
	diagnosisTimeout time.Duration
	maxExecutions    int
	sides            sideFlags
}

func (a *app) newDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use: "diff SCRIPT | diff A B", Short: "Compare the optimized path with the naive one, or two queries or table files",
		Long: `With one script, diff runs each query on the engine and on the naive path. If the rows differ
it locates the faulty operator, identifies the rule and shrinks the case.

With two arguments, each a script, a table file or a table's name, it compares their rows.`,
		Example: `  planlab diff examples/lossy-join.sql --inject misaligned-shuffle
  planlab diff query.sql -t orders=orders.parquet --engine duckdb
  planlab diff yesterday.csv today.csv --key id
  planlab diff orders --key id --left-engine postgres://localhost/shop --right-engine mysql://localhost/shop
  planlab diff --dbt target/manifest.json --engine postgres://localhost/shop --format junit`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.maxExecutions < 1 {
				return fmt.Errorf("--max-executions must be positive, got %d", f.maxExecutions)
			}
			operandCount := len(args) + len(f.inlineScripts)
			hasTwoSides := operandCount == 2 || operandCount == 1 && f.sides.engines != [2]string{}
			if f.onEngine && (hasTwoSides || f.stream.watermark != "") {
				return errors.New("--on-engine requires exactly one script and cannot be combined with --watermark")
			}
			if hasTwoSides && !f.project.isSet() && a.format != "junit" {
				if err := f.sides.parseFlags(); err != nil {
					return err
				}
				return a.withWorkspace(cmd.Context(), &f.inputFlags, func(w *workspace) error { return a.diffSides(w, &f.sides, args) })
			}
			if err := f.sides.checkUnused(); err != nil {
				return err
			}
			if f.project.isSet() {
				return a.withModels(cmd, &f.inputFlags, &f.project, args, func(s *modelSelection) error { return a.diffModels(s, &f) })
			}
			if a.format == "junit" {
				return errors.New("--format junit requires --dbt")
			}
			return a.forEachQuery(cmd, &f.inputFlags, args, func(w *workspace, q *logical.Query) error { return a.diffPaths(w, &f, q) })
		},
	}
	f.registerFlags(cmd)
	f.stream.registerFlags(cmd)
	f.project.registerFlags(cmd)
	a.registerFormatFlag(cmd, "dot", "html", "junit")
	flags := cmd.Flags()
	flags.StringVar(&f.corpusDirectory, "save", "", "add the reproducer to the corpus in this `DIRECTORY`")
	flags.DurationVar(&f.diagnosisTimeout, "shrink-time", 3*time.Minute,
		"the timeout of a diagnosis: rate, blame, location, shrinking and plans")
	flags.IntVar(&f.maxExecutions, "max-executions", diff.DefaultExecutions,
		fmt.Sprintf("the maximum number of checks in a diagnosis; one that reads tables stored in the engine counts %d times", diff.LiveExecutionCost))
	flags.BoolVar(&f.onEngine, "on-engine", false,
		"keep the rows in Spark: run the naive path there, one operator at a time, and compare there")
	f.sides.registerFlags(flags)
	return cmd
}

func (a *app) diffPaths(w *workspace, f *diffFlags, q *logical.Query) error {
	r, err := w.checkPaths(f, q, "running both paths")
	if err != nil {
		return err
	}
	if err := a.printReport(w, r); err != nil {
		return err
	}
	return a.saveReproducer(f, r)
}

// checkPaths checks q on both paths and diagnoses a failure. title is the text of the progress line.
func (w *workspace) checkPaths(f *diffFlags, q *logical.Query, title string) (*diff.Report, error) {
	e, err := f.stream.wrapEngine(w.engine)
	if err != nil {
		return nil, err
	}
	progress := render.NewProgress(title)
	defer progress.Close()
	checker := diff.NewChecker(e, q, diff.Options{Checkpoints: w.newCheckpointStoreFactory(), OnEngine: f.onEngine})
	r := checker.Check(w.ctx)
	// The report of a function dispute already has the call, so a reproducer is needed only for --save.
	if !r.TimedOut() && f.stream.watermark == "" && (!r.IsFunctionDispute() || f.corpusDirectory != "") {
		budget := diff.Budget{Timeout: max(f.diagnosisTimeout, time.Nanosecond), MaxExecutions: f.maxExecutions, OnProgress: progress.Log}
		r.Diagnosis = checker.Diagnose(w.ctx, r, budget)
	}
	return r, nil
}

// saveReproducer adds the reproducer of r, if it has one, to the corpus that --save names.
func (a *app) saveReproducer(f *diffFlags, r *diff.Report) error {
	if f.corpusDirectory == "" || r.Diagnosis == nil {
		return nil
	}
	path, err := corpus.Reproducer(r).Save(f.corpusDirectory)
	if err == nil {
		a.printNote("saved " + path)
	}
	return err
}

func (a *app) printReport(w *workspace, r *diff.Report) error {
	if w.ctx.Err() != nil || r.Verdict == diff.Error && r.Diagnosis == nil {
		return r.Err
	}
	a.recordExitStatus(r.Verdict.ExitCode())
	defer a.printStack(r.Err)
	switch a.format {
	case "json":
		return render.WriteReportJSON(a.out, r)
	case "text":
		a.text.WriteReport(r)
	default:
		a.page.AddReport(r, explain.OutlineBothPaths(w.ctx, w.engine, r, !w.onEngine))
	}
	return nil
}
