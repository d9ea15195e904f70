package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/dbt"
	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/report"
)

type explainFlags struct {
	inputFlags
	explain.Options
	project    dbtFlags
	sparkPlans []string
}

func (a *app) newExplainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use: "explain SCRIPT | explain A B", Short: "Show a query's plan at each stage, or compare two plans",
		Example: `  planlab explain examples/lossy-join.sql --analyze
  planlab explain examples/livestock.sql -t animals=examples/livestock.csv --rules
  planlab explain --spark-plan before.txt --spark-plan after.txt`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.normalizeStages(); err != nil {
				return err
			}
			switch {
			case f.sparkPlans != nil:
				return a.explainSparkPlans(&f, append(f.sparkPlans, args...))
			case len(args)+len(f.inlineScripts) == 2 && !f.project.isSet():
				return a.withWorkspace(cmd.Context(), &f.inputFlags, func(w *workspace) error { return a.explainSides(w, &f, args) })
			}
			if a.format == "html" && f.IsBuiltin() {
				f.Rules = true
				if f.Stages == nil {
					f.Stages = explain.Stages
				}
			}
			if f.project.isSet() {
				return a.withModels(cmd, &f.inputFlags, &f.project, args, func(s *modelSelection) error {
					return a.forEachModel(s, func(model *dbt.Node) error { return a.explainModel(s, &f, model) })
				})
			}
			return a.forEachQuery(cmd, &f.inputFlags, args, func(w *workspace, q *logical.Query) error {
				progress := render.NewProgress("planning")
				x, err := explain.BuildExplanation(w.ctx, w.engine, q, f.Options)
				progress.Close()
				if err != nil {
					return err
				}
				return a.printExplanation(x)
			})
		},
	}
	f.registerFlags(cmd)
	f.project.registerFlags(cmd)
	a.registerFormatFlag(cmd, "dot", "html")
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Stages, "stage", nil, "show these `stages`: "+strings.Join(explain.Stages, ", ")+", or all")
	flags.BoolVar(&f.Rules, "rules", false, "show what each rule changed")
	flags.BoolVar(&f.Analyze, "analyze", false, "run the plan, and show each operator's rows, time and skew")
	flags.BoolVar(&f.Lineage, "lineage", false, "show the naive path's graph of datasets")
	flags.BoolVar(&f.Full, "full", false, "print the whole plan, without folding")
	flags.IntVar(&f.Lines, "lines", explain.DefaultLines, "the maximum number of lines of a folded plan; 0 means no limit")
	flags.StringArrayVar(&f.sparkPlans, "spark-plan", nil, "read the text of df.explain() from a `FILE`; repeat it to compare two plans")
	registerCompletions(cmd, "stage", append(slices.Clip(explain.Stages), "all")...)
	return cmd
}

func (f *explainFlags) normalizeStages() error {
	for i, name := range f.Stages {
		name = strings.ToLower(name)
		switch {
		case name == "all":
			f.Stages = explain.Stages
			return nil
		case name == "chosen":
			f.Stages[i] = explain.Physical
		case slices.Contains(explain.Stages, name):
			f.Stages[i] = name
		default:
			return fmt.Errorf("--stage must be one of %s, all; got %q", strings.Join(explain.Stages, ", "), name)
		}
	}
	return nil
}

func (a *app) printExplanation(x *explain.Explanation) error {
	switch a.format {
	case "json":
		return render.WriteExplanationJSON(a.out, x)
	case "text":
		a.text.WriteExplanation(x)
	default:
		a.page.AddExplanation(x)
	}
	return nil
}

func (a *app) explainModel(s *modelSelection, f *explainFlags, model *dbt.Node) error {
	analysis, err := model.Analyze(s.session)
	if err != nil {
		return err
	}
	progress := render.NewProgress("planning " + model.Name)
	x, err := explain.BuildExplanation(s.ctx, s.engine, analysis.Query, f.Options)
	progress.Close()
	if err != nil {
		return err
	}
	x.Notes = append(analysis.Notes.List(), x.Notes...)
	section := report.NewExplanationSection(x)
	if a.format == "text" {
		section.Name = model.Name
		a.text.WriteSection(section)
		return nil
	}
	return a.writeModelResult(model, section, func(out io.Writer) error { return render.WriteExplanationJSON(out, x) })
}

func (a *app) explainSparkPlans(f *explainFlags, paths []string) error {
	if len(paths) > 2 || f.Rules || f.Analyze || f.Lineage || f.inlineScripts != nil || f.project.isSet() {
		return errors.New("--spark-plan requires one or two files, and cannot be combined with a script, --dbt, --rules, --analyze or --lineage")
	}
	if len(paths) == 2 {
		f.Options = f.ForComparing()
	}
	var explanations [2]*explain.Explanation
	for i, path := range paths {
		text, err := readScript(path)
		if err != nil {
			return err
		}
		if explanations[i], err = explain.ParseSparkExplanation(text.Text, f.Options); err != nil {
			return fmt.Errorf("%s: %w", text.File, err)
		}
	}
	if len(paths) == 1 {
		return a.printExplanation(explanations[0])
	}
	return a.printComparison([2]string(paths), explanations)
}

func (a *app) explainSides(w *workspace, f *explainFlags, args []string) error {
	sides, err := (&sideLoader{workspace: w}).loadSides(args, [2]string{})
	if err != nil {
		return err
	}
	var explanations [2]*explain.Explanation
	if f.Stages == nil {
		f.Stages = []string{explain.Optimized, explain.Physical}
	}
	for i, side := range sides {
		if side.Query == nil {
			return fmt.Errorf("%s is a table file, expected a query", side.Name)
		}
		if explanations[i], err = explain.BuildExplanation(w.ctx, w.engine, side.Query, f.ForComparing()); err != nil {
			return err
		}
	}
	return a.printComparison([2]string{sides[0].Name, sides[1].Name}, explanations)
}

func (a *app) printComparison(names [2]string, explanations [2]*explain.Explanation) error {
	comparisons, err := explain.Compare(explanations[0], explanations[1])
	switch {
	case err != nil:
		return err
	case a.format == "json":
		return render.WriteComparisonsJSON(a.out, comparisons)
	case a.format == "text":
		render.WriteComparisonsText(a.text, names, comparisons)
	default:
		a.page.AddComparisons(names, explanations, comparisons)
	}
	return nil
}
