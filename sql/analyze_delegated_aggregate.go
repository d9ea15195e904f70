package sql

import (
	"slices"
	"strings"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/sql/ast"
)

// bindOrDelegateAggregation returns the aggregate or window call e without its FILTER. It delegates the call if the
// catalogue cannot bind it or prefers the engine.
func (a *analyzer) bindOrDelegateAggregation(e *ast.Call, args []logical.Expr, order []logical.SortKey) (bound logical.Aggregation) {
	if a.OrderReversesQuantiles && strings.HasPrefix(e.Name, "quantile") && !e.WithinGroup && len(order) > 0 && order[0].Desc {
		a.failf(e.Pos, "a descending ORDER BY in the arguments of %s is not supported", e.Name)
	}
	err := abort.Try(func() { bound = a.bindModelledAggregation(e, slices.Clone(args), order) })
	if err != nil || a.canDelegate() && e.WithinGroup && e.Over == nil && bound.Fn.Traits().Positional {
		return a.delegateAggregation(e, args, order, err)
	}
	if a.canDelegate() && fn.PrefersEngine(a.Dialect, e.Name, args) {
		_ = abort.Try(func() { bound = a.delegateAggregation(e, args, order, nil) }) // on failure, the model applies
	}
	return bound
}

// orderInsensitiveAggregates lists the functions whose result does not depend on the order of the rows in any engine,
// except for rounding.
var orderInsensitiveAggregates = strings.Fields(`avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp
	cume_dist dense_rank every kurtosis kurtosis_pop median percent_rank percentile percentile_cont quantile_cont rank regr_avgx
	regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy skewness std stddev stddev_pop stddev_samp
	sum total var_pop var_samp variance entropy favg fsum geomean kahan_sum mad mean product range_agg range_intersect_agg sem
	sumkahan try_avg try_sum bitmap_and_agg bitmap_construct_agg bitmap_or_agg schema_of_variant_agg`)

// delegateAggregation returns the aggregate call e, without its FILTER, as one that the engine computes for each group.
// The naive path applies DISTINCT and ORDER BY. The keys of WITHIN GROUP become arguments. cause is the model's error, or nil.
func (a *analyzer) delegateAggregation(e *ast.Call, args []logical.Expr, order []logical.SortKey, cause error) logical.Aggregation {
	if !a.canDelegate() || e.IgnoreNulls || e.WithinGroup && e.Distinct || len(args)+len(order) == 0 {
		a.checkError(e.Pos, cause)
		a.failf(e.Pos, "%s is not supported with these arguments and clauses", e.Name)
	}
	call := a.getWrittenSyntax(e, args)
	call.keepsFirstArg = !e.WithinGroup && !slices.ContainsFunc(args, func(arg logical.Expr) bool { return !isLiteral(arg) })
	if e.HasSeparator {
		call.fragments[len(args)-1] = " SEPARATOR "
	}
	if e.LimitClause != "" {
		call.fragments[len(args)] = e.LimitClause + ")"
	}
	if e.WithinGroup {
		call, order = a.appendWithinGroup(call, order), nil
	}
	described := a.mustDescribeCall(e.Pos, call, cause)
	if !described.IsAggregate || len(described.args) == 0 {
		a.checkError(e.Pos, cause)
		a.failf(e.Pos, "%s is not an aggregate function of a column", e.Name)
	}
	traits := logical.Traits{Template: described.template, OrderInsensitive: slices.Contains(orderInsensitiveAggregates, e.Name)}
	aggregation := fn.NewDelegatedAggregation(traits, described.ResultType, described.args)
	aggregation.Distinct, aggregation.Order = e.Distinct, order
	return aggregation
}

// appendWithinGroup returns call followed by WITHIN GROUP, with the keys of order as additional arguments.
func (a *analyzer) appendWithinGroup(call callSyntax, order []logical.SortKey) callSyntax {
	call.args = slices.Clip(call.args)
	separator := " WITHIN GROUP (ORDER BY "
	for _, key := range order {
		call.fragments[len(call.args)] += separator
		direction := (&printer{Dialect: a.Dialect}).formatSortKey(key, func() string { return "" }, "")
		call.args, call.fragments, separator = append(call.args, key.Expr), append(call.fragments, direction), ", "
	}
	call.fragments[len(call.args)] += ")"
	return call
}
