package explain

import "github.com/planlab/planlab/logical"

// OutlineAnalyzedPlan returns the plan of q, folded to about one screen, with its hazards. It needs no engine.
func OutlineAnalyzedPlan(q *logical.Query) *Stage {
	stage := &Stage{Name: Analyzed, Title: titles[Analyzed], Outline: addHazards(logical.NewOutline(q), q)}
	_ = stage.ApplyFolding(Options{Lines: DefaultLines}) // it fails only with Options.Full
	return stage
}
