// Package explain formats a query's plans: each stage, folded, with its hazards and metrics.
package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rdd"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

// The stages' names.
const (
	Parsed     = "parsed"
	Analyzed   = "analyzed"
	Optimized  = "optimized"
	Candidates = "candidates"
	Physical   = "physical"
	Lineage    = "lineage"
)

// Stages lists what Options.Stages may name, in order.
var Stages = []string{Parsed, Analyzed, Optimized, Candidates, Physical}

var titles = map[string]string{
	Parsed: "Parsed plan", Analyzed: "Analyzed plan", Optimized: "Optimized plan", Candidates: "Physical candidates and their costs",
	Physical: "Chosen physical plan", Lineage: "Lineage of the naive path",
}

// Options select what an Explanation contains.
type Options struct {
	// Stages names the stages to show. Nil means all stages of a small plan, and the last of a large one.
	Stages                  []string
	Rules, Analyze, Lineage bool
	// Full disables folding. Lines, if not zero, is the line count to which a large plan is truncated after folding.
	Full  bool
	Lines int
	// isLossless shares repeated subtrees but omits nothing.
	isLossless bool
	// skipsFolding leaves the call of ApplyFolding to the caller.
	skipsFolding bool
}

var lineageStepNotes = map[rdd.Step]string{rdd.Shuffle: "shuffle", rdd.Checkpointed: "the lineage is cut here"}

// DefaultLines is the default of Options.Lines in the command: about one terminal screen.
const DefaultLines = 50

// Stage is the plan at one stage of query planning.
type Stage struct {
	Name, Title string
	// Outline is nil if the engine's plan, in Text, cannot be parsed.
	Outline *logical.Outline
	Text    string
	// OperatorCount is the operator count of the unfolded plan, with a shared subtree counted once for each use.
	OperatorCount float64
	// Hazards lists the warnings, whether or not their lines are shown.
	Hazards []Hazard
}

func (s *Stage) String() string {
	if s.Outline == nil {
		return s.Text
	}
	return s.Outline.String()
}

// Explanation is the output for one query or plan file.
type Explanation struct {
	Stages []*Stage
	Steps  []Step
	Notes  []string
}

// largePlanOperatorCount is the unfolded size above which a plan is truncated and only its last stage is shown.
const largePlanOperatorCount = 500

// BuildExplanation returns the plans of q on e.
func BuildExplanation(ctx context.Context, e engine.Engine, q *logical.Query, options Options) (x *Explanation, err error) {
	x = &Explanation{}
	if own, ok := e.(*builtin.Engine); ok {
		err = x.addBuiltinStages(ctx, own, q, options)
	} else {
		err = x.addEngineStages(ctx, e, q, options)
	}
	if err == nil && options.Lineage {
		err = x.addLineage(ctx, q)
	}
	if err != nil {
		return nil, err
	}
	return x, x.selectAndFoldStages(options)
}

func (x *Explanation) addStage(name string, o *logical.Outline) {
	x.Stages = append(x.Stages, &Stage{Name: name, Title: titles[name], Outline: o})
}

func (x *Explanation) addFrontEndStages(q *logical.Query) {
	if parsed, err := sql.ParseOutline(q); err == nil { // a plan built in code may have no SQL text
		x.addStage(Parsed, parsed)
	}
	x.addStage(Analyzed, addHazards(logical.NewOutline(q), q))
}

func (x *Explanation) addBuiltinStages(ctx context.Context, e *builtin.Engine, q *logical.Query, options Options) error {
	stages, err := e.Plan(q)
	if err != nil {
		return err
	}
	x.addFrontEndStages(q)
	x.addStage(Optimized, addHazards(logical.NewOutline(stages.Optimized), stages.Optimized))
	x.addStage(Candidates, outlineCandidates(stages.Physical))
	chosen := stages.Physical.Outline(nil)
	if options.Analyze {
		if chosen, err = outlineWithMetrics(ctx, q, stages); err != nil {
			return err
		}
	}
	x.addStage(Physical, addHazards(chosen, stages.Optimized))
	x.Notes = stages.Notes
	if options.Rules {
		x.Steps = summarizeSteps(stages.Steps)
	}
	return nil
}

func (x *Explanation) addEngineStages(ctx context.Context, e engine.Engine, q *logical.Query, options Options) error {
	if options.Rules || options.Analyze || slices.Equal(options.Stages, []string{Optimized}) ||
		slices.Equal(options.Stages, []string{Candidates}) {
		return errors.New("--rules, --analyze and the stages optimized and candidates require the built-in engine")
	}
	text, err := e.Explain(ctx, q)
	if err != nil {
		return err
	}
	if options.Stages != nil {
		x.addFrontEndStages(q)
	}
	stage := &Stage{Name: Physical, Title: e.Info().String() + "'s plan", Text: text}
	if sparkStages, err := ReadSpark(text); err == nil {
		stage.Outline = sparkStages[len(sparkStages)-1].Outline
	}
	x.Stages = append(x.Stages, stage)
	return nil
}

// ParseSparkExplanation explains the text of a Spark DataFrame's explain().
func ParseSparkExplanation(text string, options Options) (x *Explanation, err error) {
	x = &Explanation{}
	if x.Stages, err = ReadSpark(text); err != nil {
		return nil, err
	}
	return x, x.selectAndFoldStages(options)
}

// selectAndFoldStages keeps the stages that options select, and folds them.
func (x *Explanation) selectAndFoldStages(options Options) error {
	var names []string
	large := false
	for _, s := range x.Stages {
		names = append(names, s.Name)
		if s.Outline != nil {
			s.OperatorCount = countOperators(s.Outline)
			large = large || s.OperatorCount > largePlanOperatorCount
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == Lineage })
	selected := options.Stages
	switch {
	case selected != nil && !slices.ContainsFunc(selected, func(name string) bool { return slices.Contains(names, name) }):
		return fmt.Errorf("there is no stage %s here; the stages are %s", selected[0], strings.Join(names, ", "))
	case selected != nil:
	case options.Analyze:
		selected = []string{Physical}
	case options.Rules:
		selected = []string{Optimized}
	case options.Lineage:
	case large && len(names) > 1 && !options.isLossless:
		selected = names[len(names)-1:]
		x.Notes = append(x.Notes, "--stage shows the others: "+strings.Join(names[:len(names)-1], ", ")+", or all")
	default:
		selected = names
	}
	x.Stages = slices.DeleteFunc(x.Stages, func(s *Stage) bool { return s.Name != Lineage && !slices.Contains(selected, s.Name) })
	for _, s := range x.Stages {
		if err := s.ApplyFolding(options); err != nil {
			return err
		}
	}
	return nil
}

// ApplyFolding folds the stage's plan, or expands it if options.Full is true.
func (s *Stage) ApplyFolding(options Options) (err error) {
	if s.Outline == nil || s.Name == Candidates || options.skipsFolding {
		return nil
	}
	s.OperatorCount = countOperators(s.Outline)
	if options.Full {
		s.Hazards = collectHazards(s.Outline)
		s.Outline, err = expandOutline(s.Outline)
		return err
	}
	if options.isLossless {
		s.Outline = shareSubtrees(s.Outline)
		return nil
	}
	s.Outline = foldOutline(s.Outline, s.Name != Lineage)
	s.Hazards = collectHazards(s.Outline)
	if options.Lines > 0 && s.OperatorCount > largePlanOperatorCount {
		s.Outline = truncateOutline(s.Outline, options.Lines)
	}
	return nil
}

func (x *Explanation) addLineage(ctx context.Context, q *logical.Query) error {
	d, err := naive.NewDataset(ctx, q)
	if err != nil {
		return err
	}
	outlines := map[*rdd.Lineage]*logical.Outline{}
	var outline func(*rdd.Lineage) *logical.Outline
	outline = func(l *rdd.Lineage) *logical.Outline {
		if outlines[l] == nil {
			o := &logical.Outline{Text: l.Name, Note: lineageStepNotes[l.Step]}
			for _, parent := range l.Parents {
				o.Inputs = append(o.Inputs, outline(parent))
			}
			outlines[l] = o
		}
		return outlines[l]
	}
	x.addStage(Lineage, outline(d.Lineage()))
	return nil
}
