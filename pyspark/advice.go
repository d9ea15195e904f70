package pyspark

import (
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical"
)

// formatDataFrameAdvice returns how DataFrame code removes the free choice of operator, for which package diff gave sqlAdvice.
// isRecomputed is true if the plan computes operator more than once.
func (c *actionCheck) formatDataFrameAdvice(operator logical.Plan, sqlAdvice string, isRecomputed bool) string {
	if operator == nil || c.plan.FindOperator(operator) == nil { // it is from a SQL text
		return sqlAdvice
	}
	advice := formatOperatorAdvice(operator, sqlAdvice)
	if isRecomputed {
		return "call localCheckpoint() on the DataFrame before it is used twice, so that it is computed once; or " + advice
	}
	return advice
}

// tieBreakerPattern matches the columns that the advice of package diff adds to an order.
var tieBreakerPattern = regexp.MustCompile(`(?:ORDER BY that ends in|add ORDER BY) (.+)$|add (.+) to (?:its|the) ORDER BY`)

func formatOperatorAdvice(operator logical.Plan, sqlAdvice string) string {
	tieBreakers := "..."
	if match := tieBreakerPattern.FindStringSubmatch(sqlAdvice); match != nil {
		tieBreakers = quoteNames(strings.Split(match[1]+match[2], ", "))
	}
	limit, isLimit := operator.(*logical.Limit)
	_, isWindow := operator.(*logical.Window)
	switch {
	case slices.ContainsFunc(logical.OperatorExprs(operator), logical.IsVolatile):
		return "compute the value from the row's own columns, as F.xxhash64(...) does, or call localCheckpoint() on the DataFrame " +
			"that adds it"
	case isLimit && len(limit.PartitionBy) > 0:
		var keys []string
		for _, column := range logical.CollectColumnRefs(limit.PartitionBy...) {
			keys = append(keys, column.Name)
		}
		return "replace dropDuplicates by .withColumn(\"n\", F.row_number().over(Window.partitionBy(" + quoteNames(keys) +
			").orderBy(" + tieBreakers + "))).where(\"n = 1\").drop(\"n\")"
	case isLimit && len(limit.Order) == 0:
		return "call .orderBy(" + tieBreakers + ") before limit, take or show"
	case isLimit:
		return "add " + tieBreakers + " to the arguments of orderBy"
	case isWindow:
		return "add " + tieBreakers + " to the window's orderBy"
	case strings.HasSuffix(sqlAdvice, "sort the array"):
		return "wrap the aggregate in F.sort_array"
	case strings.Contains(sqlAdvice, "use min or max"):
		return "use F.min, F.max or F.min_by with a unique order, in place of F.first or F.last"
	default:
		return sqlAdvice
	}
}

// quoteNames returns names as a list of Python string literals.
func quoteNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
	}
	return strings.Join(quoted, ", ")
}

// dataFrameHints has, for each cause, the DataFrame calls that correspond to the SQL of its advice.
var dataFrameHints = map[why.Cause]string{
	why.NullKey:         "a.eqNullSafe(b) matches NULL with NULL",
	why.NullComparison:  "use eqNullSafe, or add | column.isNull()",
	why.NotInNull:       `use a join with how="left_anti"`,
	why.OuterJoinFilter: "filter that side before the join",
	why.Whitespace:      "use F.trim",
	why.LetterCase:      "use F.lower",
	why.EmptyExplode:    "use F.explode_outer",
}

// formatFindingAdvice returns the advice of finding in terms of the DataFrame API.
func (c *actionCheck) formatFindingAdvice(finding *why.Finding) string {
	switch hint := dataFrameHints[finding.Cause]; {
	case finding.Cause == why.FreeChoice || finding.Cause == why.Recomputation:
		return c.formatDataFrameAdvice(finding.Operator, finding.Advice, finding.Cause == why.Recomputation)
	case hint != "" && c.plan.FindOperator(finding.Operator) != nil:
		return finding.Advice + ". With DataFrames, " + hint
	default:
		return finding.Advice
	}
}
