package rules

import "slices"

var (
	simplifications = []*Rule{
		foldConstants, propagateNulls, simplifyBooleans, pushNotDown, factorDisjunction, simplifyCase, simplifyIn,
		simplifyLike, unwrapCast, removeNullChecks, useNullSafeEquality, propagateConstants, simplifyExists,
	}
	pushdowns = []*Rule{
		pruneFilter, mergeFilters, simplifyOuterJoin, pushFilterIntoJoin, pushJoinCondition, pushFilterThroughProject,
		pushFilterThroughAggregate, pushFilterThroughWindow, pushFilterThroughSetOp, pushFilterThroughRowOps, propagateEmpty,
	}
	reductions = []*Rule{
		mergeProjects, removeProject, mergeUnions, removeSort, removeDistinct, removeAggregate, removeConstantKeys,
		mergeLimits, removeLimit, pushLimitThroughProject, intersectToSemiJoin, exceptToAntiJoin,
	}
	decorrelations = []*Rule{subqueryToSemiJoin, notInToAntiJoin, existsToMarkJoin, decorrelateAggregate, decorrelateLateral}
)

// DefaultBatches returns the built-in batches. The rules in extra run first in the "rewrite" batch, before any other
// rewrite.
//
// A Once batch adds operators that other rules could remove, so the two would not reach a fixed point together.
func DefaultBatches(extra ...*Rule) []Batch {
	return []Batch{
		{Name: "views", Once: true, Rules: []*Rule{inlineViews}},
		{Name: "rewrite", Rules: slices.Concat(extra, simplifications, pushdowns, reductions, decorrelations)},
		{Name: "derive", Once: true, Rules: []*Rule{inferFromDisjunction, inferTransitivePredicates, limitWindowGroups}},
		{Name: "push derived filters", Rules: append([]*Rule{pushSemiJoinDown}, pushdowns...)},
		{Name: "reshape", Once: true, Rules: []*Rule{
			eliminateJoin, reorderJoins, inferNotNull, expandDistinctAggregates, pushAggregateThroughUnion,
			pushAggregateThroughJoin, pushLimitIntoUnion, pushLimitIntoOuterJoin,
		}},
		{Name: "push inferred filters", Rules: pushdowns},
		{Name: "prune", Once: true, Rules: []*Rule{pruneColumns}},
		{Name: "tidy", Rules: []*Rule{mergeProjects, removeProject}},
	}
}
