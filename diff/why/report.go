package why

import (
	"cmp"
	"slices"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// Report describes where one query's rows were lost or multiplied.
type Report struct {
	// Rows is the row count of the result.
	Rows int64
	// Findings is sorted by decreasing likelihood.
	Findings []Finding
	// Stages lists each stage after those that it reads. The last is the query itself, or the model that it selects.
	Stages []Stage
	// Drops and Gains are the operators that removed and added the most rows, largest first. Each has at most MaxChanges.
	Drops, Gains []Change
	// Funnel is the plan as the naive path runs it, with the input and output row counts of each operator.
	Funnel *logical.Outline
	// Trails are set by Follow and Expect.
	Trails []Trail
	// Expectation is set by Expect.
	Expectation *Expectation
}

// Cause is why rows were lost or multiplied.
type Cause string

// The causes.
const (
	NullKey          Cause = "null-key"
	NullComparison   Cause = "null-comparison"
	NotInNull        Cause = "not-in-null"
	OuterJoinFilter  Cause = "outer-join-filter"
	Whitespace       Cause = "whitespace"
	LetterCase       Cause = "letter-case"
	UnicodeForm      Cause = "unicode-form"
	LossyCast        Cause = "lossy-cast"
	FanOut           Cause = "fan-out"
	FreeChoice       Cause = "free-choice"
	Recomputation    Cause = "recomputation"
	Late             Cause = "late"
	NoMatch          Cause = "no-match"
	KeyFormat        Cause = "key-format"
	DateBoundary     Cause = "date-boundary"
	MergedDuplicates Cause = "merged-duplicates"
	EmptyExplode     Cause = "empty-explode"
	EmptyResult      Cause = "empty-result"
)

// causesByLikelihood orders the causes by how rarely their evidence occurs in correct data.
var causesByLikelihood = []Cause{
	Recomputation, NotInNull, LossyCast, Whitespace, LetterCase, UnicodeForm, KeyFormat, Late, DateBoundary, OuterJoinFilter,
	MergedDuplicates, NullKey, FanOut, NullComparison, EmptyExplode, FreeChoice, NoMatch, EmptyResult,
}

// Finding is one cause at one operator.
type Finding struct {
	Cause    Cause
	Operator logical.Plan
	// Location is the term that decided the outcome if there is one, and otherwise the operator.
	Location Location
	// Stage is the index in Report.Stages of the stage that contains Operator, or NoStage.
	Stage int
	// Rows is the number of affected rows. Examples is a sample of them, whose schema is Columns.
	Rows     int64
	Columns  []value.Field
	Examples []value.Row
	// Description describes the problem, and Advice how to fix it. Effect, if not empty, is the measured result of the rewrite
	// that Advice proposes, such as "the result has 3 more rows". None ends with a full stop.
	Description, Advice, Effect string
	// IsWeak is true if correct data often shows the same evidence.
	IsWeak bool
}

// maxExamples bounds a finding's examples, and maxExampleColumns their columns.
const (
	maxExamples       = 5
	maxExampleColumns = 6
)

func compareCauses(a, b Cause) int {
	return cmp.Compare(slices.Index(causesByLikelihood, a), slices.Index(causesByLikelihood, b))
}

// Add inserts each of findings before the first of r.Findings that is weak or has a less likely cause.
func (r *Report) Add(findings ...Finding) {
	for _, f := range findings {
		i := 0
		for i < len(r.Findings) && !r.Findings[i].IsWeak && compareCauses(r.Findings[i].Cause, f.Cause) <= 0 {
			i++
		}
		r.Findings = slices.Insert(r.Findings, i, f)
	}
}

// StageKind is the kind of relation that a Stage represents.
type StageKind string

// The stage kinds.
const (
	TableStage StageKind = "table"
	CTEStage   StageKind = "cte"
	ViewStage  StageKind = "view"
	ModelStage StageKind = "model"
	QueryStage StageKind = "query"
)

// NoStage is the stage index of an operator that is not part of the analyzed plan.
const NoStage = -1

// Stage is a table, CTE, view or model, or the query itself.
type Stage struct {
	Name string
	Kind StageKind
	// Model is not nil if Kind is ModelStage.
	Model *logical.Model
	// Location is the start of the definition. It is zero for a table.
	Location Location
	// Owner is the index of the view, model or query whose SQL defines this CTE. For other kinds it is the stage's own index.
	Owner int
	// Inputs holds the indexes of the stages that this one reads, each once, in the order of the plan.
	Inputs []int
	// RowsIn is the row count of the first relation in FROM, summed over the operands of a UNION. For a view, a model or the
	// query, it is followed through their own CTEs. For a table it equals RowsOut.
	RowsIn, RowsOut int64
	// Counted is false if the result did not need all of the stage's rows, so that RowsIn and RowsOut are unknown.
	Counted bool
}

// MaxChanges bounds Report.Drops and Report.Gains.
const MaxChanges = 5

// Change is an operator whose output has fewer or more rows than its input.
type Change struct {
	Operator logical.Plan
	Location Location
	// Stage is an index in Report.Stages.
	Stage           int
	RowsIn, RowsOut int64
}

// Expectation explains whether the result has a row that satisfies a predicate.
type Expectation struct {
	Predicate string
	// Rows is the number of result rows that satisfy Predicate.
	Rows int64
	// Summary is one or more sentences. Report.Trails holds the source rows that could have produced such a row.
	Summary string
}
