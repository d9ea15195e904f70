package explain

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
)

// The warnings that mark the operator which a diff report is about.
const (
	// DifferenceWarning marks the first operator whose rows differ.
	DifferenceWarning = "the rows first differ here"
	// ChoiceWarning marks the first nondeterministic operator of an undetermined result.
	ChoiceWarning = "the result is not determined here"
	// ClosestWarning marks the line of an engine's plan that is most like the operator, if no line is known to implement it.
	ClosestWarning = "closest match to the marked operator"
)

// IsMarked reports whether o is the line of the operator that a diff report is about.
func IsMarked(o *logical.Outline) bool {
	return slices.ContainsFunc([]string{DifferenceWarning, ChoiceWarning, ClosestWarning}, func(warning string) bool {
		return strings.HasPrefix(o.Warning, warning)
	})
}

func addWarning(o *logical.Outline, warning string) {
	o.Warning = strings.TrimSuffix(warning+"; "+o.Warning, "; ")
}

// operatorMark is an operator of a report's query, or nil, and the warning for its line.
type operatorMark struct {
	operator logical.Plan
	warning  string
}

func findMark(r *diff.Report) operatorMark {
	if r.Diagnosis != nil && r.Diagnosis.Operator != nil {
		return operatorMark{findOriginal(r.Query.Plan, r.Diagnosis.Operator), DifferenceWarning}
	}
	for _, choice := range r.Choices {
		if choice.Operator != nil && r.Verdict == diff.Undetermined {
			return operatorMark{findOriginal(r.Query.Plan, choice.Operator), ChoiceWarning}
		}
	}
	return operatorMark{}
}

func hasSameKind(a, b logical.Plan) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

// findOriginal returns the operator of root that operator is, or is a copy of: a diagnosis works on a copy of the query that
// reads copies of its tables. It returns nil if there is none.
func findOriginal(root, operator logical.Plan) (original logical.Plan) {
	description, bestScore := logical.DescribeOperator(operator), 0
	logical.Visitor{OnPlan: func(p logical.Plan) {
		if !hasSameKind(p, operator) || p.Pos() != operator.Pos() {
			return
		}
		score := 0
		hasSameColumns := slices.Equal(p.Columns(), operator.Columns())
		for _, matches := range []bool{p == operator, hasSameColumns, logical.DescribeOperator(p) == description, p.Pos().Line > 0} {
			if matches {
				score++
			}
		}
		if score > bestScore {
			original, bestScore = p, score
		}
	}}.VisitGraph(root)
	return original
}

// applyByPosition marks the topmost line of root that was derived from m.operator. If a rule has removed that operator, it
// marks the lowest line above the nearest surviving operators under naiveLine, which is m.operator's line in the naive plan.
func (m operatorMark) applyByPosition(root, naiveLine *logical.Outline) {
	linesByPosition := map[logical.Position][]*logical.Outline{}
	root.Walk(func(o *logical.Outline) {
		if o.Plan != nil && o.Plan.Pos().Line > 0 {
			linesByPosition[o.Plan.Pos()] = append(linesByPosition[o.Plan.Pos()], o)
		}
	})
	for _, line := range slices.Backward(linesByPosition[m.operator.Pos()]) {
		if hasSameKind(line.Plan, m.operator) {
			addWarning(line, m.warning)
			return
		}
	}
	var survivors []*logical.Outline
	isQueued := map[*logical.Outline]bool{}
	for queue := []*logical.Outline{naiveLine}; len(queue) > 0; queue = queue[1:] {
		if p := queue[0].Plan; p != nil && linesByPosition[p.Pos()] != nil {
			lines := linesByPosition[p.Pos()]
			survivors = append(survivors, lines[len(lines)-1])
			continue
		}
		for _, input := range queue[0].Inputs {
			if !isQueued[input] {
				isQueued[input], queue = true, append(queue, input)
			}
		}
	}
	addWarning(findCommonAncestor(root, survivors), ClosestWarning)
}

// findCommonAncestor returns the lowest line of root whose subtree contains the first 64 of lines, or root if lines is empty.
func findCommonAncestor(root *logical.Outline, lines []*logical.Outline) (ancestor *logical.Outline) {
	// masks has, for each line, a bit for each of lines in its subtree.
	masks, fullMask := map[*logical.Outline]uint64{}, uint64(0)
	for i, line := range lines[:min(len(lines), 64)] {
		masks[line] |= 1 << i
		fullMask |= 1 << i
	}
	root.Walk(func(o *logical.Outline) {
		for _, input := range o.Inputs {
			masks[o] |= masks[input]
		}
		if ancestor == nil && fullMask != 0 && masks[o] == fullMask {
			ancestor = o
		}
	})
	return cmp.Or(ancestor, root)
}

// The patterns of the lines of an engine's plan that can implement each kind of operator.
var (
	joinLinePattern      = regexp.MustCompile(`^[^\[#]*(Join|Nested Loop|CartesianProduct)`)
	filterLinePattern    = regexp.MustCompile(`^[^\[#]*(Filter|Join|Nested Loop)|(Filter|Cond): `)
	aggregateLinePattern = regexp.MustCompile(`^[^\[#]*(Aggregate|Unique|Group\b)`)
	windowLinePattern    = regexp.MustCompile(`^[^\[#]*Window`)
	limitLinePattern     = regexp.MustCompile(`^[^\[#]*(Limit|TakeOrdered)`)
	setLinePattern       = regexp.MustCompile(`^[^\[#]*(Union|Append|SetOp)`)
	scanLinePattern      = regexp.MustCompile(`^[^\[#]*Scan`)
	projectLinePattern   = regexp.MustCompile(`^[^\[#]*(Project|Generate)`)
	identifierPattern    = regexp.MustCompile(`[\pL\pN_]+`)
)

// getLinePattern returns the pattern of the lines that can implement operator, or nil.
func getLinePattern(operator logical.Plan) *regexp.Regexp {
	switch operator.(type) {
	case *logical.Join:
		return joinLinePattern
	case *logical.Filter:
		return filterLinePattern
	case *logical.Aggregate, *logical.Distinct:
		return aggregateLinePattern
	case *logical.Window:
		return windowLinePattern
	case *logical.Limit:
		return limitLinePattern
	case *logical.SetOp:
		return setLinePattern
	case *logical.Scan:
		return scanLinePattern
	case *logical.Project, *logical.Generate:
		return projectLinePattern
	default:
		return nil
	}
}

// collectIdentifiers returns the set of the lower-case words of text, without column ids.
func collectIdentifiers(text string) map[string]bool {
	identifiers := map[string]bool{}
	for _, word := range identifierPattern.FindAllString(strings.ToLower(stripIDs(text)), -1) {
		identifiers[word] = true
	}
	return identifiers
}

// applyByText marks the line of root that has m.operator's kind and shares the most identifiers with it. It marks nothing
// if several lines tie, unless they are the phases of one aggregation.
func (m operatorMark) applyByText(root *logical.Outline) {
	pattern := getLinePattern(m.operator)
	if pattern == nil {
		return
	}
	identifiers := collectIdentifiers(logical.DescribeOperator(m.operator))
	var best []*logical.Outline
	bestScore := 0
	root.Walk(func(o *logical.Outline) {
		if !pattern.MatchString(o.Text) {
			return
		}
		score := 0
		for identifier := range collectIdentifiers(o.Text) {
			if identifiers[identifier] {
				score++
			}
		}
		switch cmp.Compare(score, bestScore) {
		case 1:
			best, bestScore = []*logical.Outline{o}, score
		case 0:
			best = append(best, o)
		}
	})
	if len(best) == 1 || len(best) == 2 && pattern == aggregateLinePattern && isUnaryAncestor(best[1], best[0]) {
		addWarning(best[len(best)-1], ClosestWarning)
	}
}

// isUnaryAncestor reports whether a chain of operators with one input each leads from ancestor to descendant.
func isUnaryAncestor(ancestor, descendant *logical.Outline) bool {
	for ancestor != descendant && len(ancestor.Inputs) == 1 {
		ancestor = ancestor.Inputs[0]
	}
	return ancestor == descendant
}
