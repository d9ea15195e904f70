package fuzz

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/planlab/planlab/fuzz/gen"
	"github.com/planlab/planlab/logical"
)

// coverageFeature is a hash of three nested operators, or of two rules that fired consecutively.
type coverageFeature uint64

// coverageTracker records coverage, and biases generation towards the feature mixes that recently increased it.
type coverageTracker struct {
	covered map[coverageFeature]bool
	// productiveMixes lists the mixes that increased coverage, oldest first.
	productiveMixes []productiveMix
}

type productiveMix struct {
	roundIndex int
	mix        *gen.FeatureMix
}

const maxParentMixes = 16

func (s *coverageTracker) mergeCoverage(completed *round) {
	if s.covered == nil {
		s.covered = map[coverageFeature]bool{}
	}
	before := len(s.covered)
	for _, feature := range completed.coverageFeatures {
		s.covered[feature] = true
	}
	if len(s.covered) > before {
		s.productiveMixes = append(s.productiveMixes[max(len(s.productiveMixes)-MaxWorkers-maxParentMixes, 0):],
			productiveMix{completed.index, completed.mix})
	}
}

// selectParentMixes returns the most recent productive mixes among the rounds that are guaranteed to be committed before
// the given round starts.
func (s *coverageTracker) selectParentMixes(round int) (mixes []*gen.FeatureMix) {
	for _, f := range slices.Backward(s.productiveMixes) {
		if f.roundIndex <= round-MaxWorkers && len(mixes) < maxParentMixes {
			mixes = append(mixes, f.mix)
		}
	}
	return mixes
}

// recordPlanCoverage records the operator nestings of root, and reports whether root contains a join or a subquery.
func (r *round) recordPlanCoverage(root logical.Plan) (joined bool) {
	var pathHash coverageFeature
	var onPlan func(logical.Plan) logical.Plan
	var onExpr func(logical.Expr) logical.Expr
	onExpr = func(e logical.Expr) logical.Expr {
		if _, isSubquery := e.(*logical.Subquery); isSubquery {
			joined = true
		}
		return logical.MapExpr(e, onPlan, onExpr)
	}
	onPlan = func(p logical.Plan) logical.Plan {
		defer func(before coverageFeature) { pathHash = before }(pathHash)
		if trait := getOperatorTrait(p); trait != "" {
			pathHash = (pathHash<<16 | coverageFeature(uint16(xxh3.HashString(trait)))) % (1 << 48)
			r.coverageFeatures = append(r.coverageFeatures, pathHash)
		}
		if _, isJoin := p.(*logical.Join); isJoin {
			joined = true
		}
		return logical.MapPlan(p, onPlan, onExpr)
	}
	onPlan(root)
	return joined
}

func (r *round) recordRuleCoverage(names []string) {
	if r.ruleCounts == nil {
		r.ruleCounts = map[string]int64{}
	}
	var previousHash uint64
	for _, name := range names {
		hash := xxh3.HashString(name)
		r.ruleCounts[name]++
		r.coverageFeatures = append(r.coverageFeatures, coverageFeature(previousHash*31+hash))
		previousHash = hash
	}
}
