package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
)

var (
	sparkHeader = regexp.MustCompile(`^\s*== (Parsed|Analyzed|Optimized|Physical)( Logical)? Plan ==\s*$`)
	sparkBranch = regexp.MustCompile(`^[ :]*[+:]- `)
	// sparkNumbered matches a line of a formatted plan's tree, and sparkDetails the first line of that operator's details.
	sparkNumbered = regexp.MustCompile(`^(.*) \((\d+|unknown)\)(, Statistics\(.*\))?$`)
	sparkDetails  = regexp.MustCompile(`^\((\d+)\) \S`)
	sparkSubquery = regexp.MustCompile(`^Subquery:\d+ Hosting operator id = (\d+)`)
	sparkReuses   = regexp.MustCompile(`^\(\d+\) ReusedExchange .*\[Reuses operator id: (\d+)\]`)
	exchangeID    = regexp.MustCompile(`\[(plan_)?id=#?\d+\]$`)
	sparkName     = regexp.MustCompile(`^[*'!]*(?:\(\d+\))? ?([A-Z]\w*)`)
	// irrelevantDetail matches the details that do not affect the rows.
	irrelevantDetail     = regexp.MustCompile(`^(Input|Batched|ReadSchema|Aggregate Attributes)\b|: (None|\[\])$`)
	irrelevantScanDetail = regexp.MustCompile(` Batched: .*?,( Location: | PartitionFilters: )|, ReadSchema: .*`)
	// namedScan matches the scan of a catalog table, whose location adds nothing to its name.
	namedScan    = regexp.MustCompile(`Scan \w+ [^\[\s]`)
	scanLocation = regexp.MustCompile(`Location: [^\[]*\[.*?(\]|\.\.\.\]?)(, )?`)
	// sparkMinInputCounts maps each common operator to its minimum number of inputs.
	sparkMinInputCounts = map[string]int{
		"Project": 1, "Filter": 1, "Sort": 1, "Exchange": 1, "BroadcastExchange": 1, "Aggregate": 1, "HashAggregate": 1, "SortAggregate": 1,
		"ObjectHashAggregate": 1, "Window": 1, "Generate": 1, "Expand": 1, "Distinct": 1, "Deduplicate": 1, "SubqueryAlias": 1, "View": 1,
		"GlobalLimit": 1, "LocalLimit": 1, "CollectLimit": 1, "TakeOrderedAndProject": 1, "AdaptiveSparkPlan": 1, "ColumnarToRow": 1,
		"AQEShuffleRead": 1, "CustomShuffleReader": 1, "ShuffleQueryStage": 1, "BroadcastQueryStage": 1, "ResultQueryStage": 1, "Coalesce": 1,
		"Join": 2, "SortMergeJoin": 2, "BroadcastHashJoin": 2, "ShuffledHashJoin": 2, "BroadcastNestedLoopJoin": 2, "CartesianProduct": 2, "Union": 2,
		"FileScan": 0, "Scan": 0, "Relation": 0, "Range": 0, "LocalTableScan": 0, "LocalRelation": 0, "LogicalRDD": 0, "BatchScan": 0,
	}
)

// sparkReader parses the output of Spark's explain().
type sparkReader struct {
	lines     []string
	lineIndex int
	// numbered maps a formatted plan's operator ids to operators, and lineNumbers each operator to its 1-based line.
	numbered    map[string][]*logical.Outline
	lineNumbers map[*logical.Outline]int
	// reuses maps each ReusedExchange of a formatted plan to the exchange that it reuses.
	reuses map[*logical.Outline]*logical.Outline
	// statistics holds the Statistics(...) suffix of a formatted plan's operators.
	statistics map[*logical.Outline]string
}

// ReadSpark parses text, the output of explain() in Spark 2 to 4: plain, extended, cost, formatted or adaptive.
func ReadSpark(text string) (stages []*Stage, err error) {
	r := &sparkReader{
		lines: strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), lineNumbers: map[*logical.Outline]int{},
		reuses: map[*logical.Outline]*logical.Outline{}, statistics: map[*logical.Outline]string{},
	}
	hasHeader := slices.ContainsFunc(r.lines, sparkHeader.MatchString)
	for ; r.lineIndex < len(r.lines) && (hasHeader || stages == nil); r.lineIndex++ {
		name := Physical
		if header := sparkHeader.FindStringSubmatch(r.lines[r.lineIndex]); header != nil {
			name, r.lineIndex = strings.ToLower(header[1]), r.lineIndex+1
		} else if hasHeader || strings.TrimSpace(r.lines[r.lineIndex]) == "" {
			continue
		}
		if slices.ContainsFunc(stages, func(s *Stage) bool { return s.Name == name }) {
			return nil, fmt.Errorf("line %d: a second %s plan begins; a file must contain one plan", r.lineIndex, name)
		}
		root, err := r.readPlan(name, hasHeader)
		if err != nil {
			return nil, err
		}
		r.linkReusedExchanges(root)
		setSparkKeys(root)
		addSparkHazards(root)
		stages = append(stages, &Stage{Name: name, Title: "Spark's " + name + " plan", Outline: root})
		r.lineIndex--
	}
	if stages == nil {
		return nil, errNotSparkPlan
	}
	return stages, nil
}

var errNotSparkPlan = errors.New("this is not a plan that Spark printed: " +
	"it has no line such as == Physical Plan ==, and no tree of Spark's operators")

func (r *sparkReader) hasMoreLines() bool {
	return r.lineIndex < len(r.lines) && !sparkHeader.MatchString(r.lines[r.lineIndex])
}

func (r *sparkReader) readPlan(name string, hasHeader bool) (*logical.Outline, error) {
	if name == Analyzed && r.hasMoreLines() && !sparkName.MatchString(r.lines[r.lineIndex]) ||
		name == Analyzed && r.lineIndex+1 < len(r.lines) && sparkName.MatchString(r.lines[r.lineIndex+1]) {
		r.lineIndex++ // the result's columns
	}
	start := r.lineIndex
	r.numbered = map[string][]*logical.Outline{}
	root := r.readTree()
	if root == nil {
		return nil, fmt.Errorf("line %d: the %s plan is cut off before its first operator", start, name)
	}
	known := false
	root.Walk(func(o *logical.Outline) {
		_, common := sparkMinInputCounts[getOperatorName(o)]
		known = known || common
	})
	if !hasHeader && (!known || root.Inputs == nil || strings.Contains(root.Text, "\n")) {
		return nil, errNotSparkPlan
	}
	if err := r.readDetails(); err != nil {
		return nil, err
	}
	return root, r.validateTree(root)
}

func getOperatorName(o *logical.Outline) string {
	if name := sparkName.FindStringSubmatch(o.Text); name != nil {
		return name[1]
	}
	return ""
}

// readTree reads lines up to a blank one. An operator's parent is the last preceding operator with a smaller indentation.
func (r *sparkReader) readTree() (root *logical.Outline) {
	type open struct {
		*logical.Outline
		column int
	}
	var path []open
	formatted := r.hasMoreLines() && sparkNumbered.MatchString(r.lines[r.lineIndex])
	for afterHeading := true; r.hasMoreLines() && strings.TrimSpace(r.lines[r.lineIndex]) != ""; r.lineIndex++ {
		line := strings.TrimRight(r.lines[r.lineIndex], " ")
		column := len(sparkBranch.FindString(line))
		if column == 0 && !afterHeading { // a line break inside a literal
			path[len(path)-1].Text += "\n" + line
			continue
		}
		column = cmp.Or(column, len(line)-len(strings.TrimLeft(line, " :")))
		o := &logical.Outline{Text: line[column:]}
		// An adaptive plan, its headings and their first operators may all start in one column.
		if strings.HasPrefix(o.Text, "== ") {
			column++
		} else if afterHeading && root != nil {
			column += 2
		}
		if parts := sparkNumbered.FindStringSubmatch(o.Text); parts != nil && formatted {
			o.Text, r.numbered[parts[2]] = parts[1], append(r.numbered[parts[2]], o)
			r.statistics[o] = parts[3]
		}
		for len(path) > 1 && path[len(path)-1].column >= column && !afterHeading {
			path = path[:len(path)-1]
		}
		r.lineNumbers[o], root = r.lineIndex+1, cmp.Or(root, o)
		if len(path) > 0 {
			path[len(path)-1].Inputs = append(path[len(path)-1].Inputs, o)
		}
		path, afterHeading = append(path, open{o, column}), strings.HasPrefix(o.Text, "== ")
	}
	return root
}

// readDetails reads the operator details and subqueries of a formatted plan.
func (r *sparkReader) readDetails() error {
	described := map[string]bool{"unknown": true}
	for len(r.numbered) > 0 && r.hasMoreLines() {
		line := r.lines[r.lineIndex]
		r.lineIndex++
		if host := sparkSubquery.FindStringSubmatch(line); host != nil {
			hosts, tree := r.numbered[host[1]], r.readTree()
			for i := 0; i < len(hosts) && tree != nil; i++ {
				hosts[i].Inputs = append(hosts[i].Inputs, &logical.Outline{Text: "Subquery", Inputs: []*logical.Outline{tree}})
			}
		} else if id := sparkDetails.FindStringSubmatch(line); id != nil && !described[id[1]] {
			described[id[1]] = true
			r.readOperatorDetails(r.numbered[id[1]])
			if reused := sparkReuses.FindStringSubmatch(line); reused != nil && r.numbered[reused[1]] != nil {
				for _, o := range r.numbered[id[1]] {
					r.reuses[o] = r.numbered[reused[1]][0]
				}
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.numbered)) {
		if !described[id] && len(described) > 1 {
			return fmt.Errorf("line %d: the plan is cut off before the details of operator %s", r.lineIndex, id)
		}
	}
	return nil
}

var countedDetail = regexp.MustCompile(`^(Arguments|Condition|Output)?\s*(\[\d+\])?\s*: | \[\d+\](:)`)

func (r *sparkReader) readOperatorDetails(operators []*logical.Outline) {
	var details []string
	for ; r.hasMoreLines() && strings.TrimSpace(r.lines[r.lineIndex]) != ""; r.lineIndex++ {
		if line := strings.TrimSpace(r.lines[r.lineIndex]); !irrelevantDetail.MatchString(line) {
			details = append(details, countedDetail.ReplaceAllString(line, "$3"))
		}
	}
	for _, o := range operators {
		o.Text = strings.TrimSpace(o.Text + " " + strings.Join(details, ", "))
	}
}

// validateTree returns an error if the tree at root is truncated. It also keeps only the final plan of an adaptive plan, and
// removes irrelevant scan details.
func (r *sparkReader) validateTree(root *logical.Outline) (err error) {
	root.Walk(func(o *logical.Outline) {
		last := o
		if len(o.Inputs) > 0 {
			last = o.Inputs[len(o.Inputs)-1]
		}
		lacksSibling := last != o && r.lineNumbers[last] > 0 && strings.HasSuffix(sparkBranch.FindString(r.lines[r.lineNumbers[last]-1]), ":- ")
		switch {
		case err != nil:
		case strings.HasSuffix(o.Text, " more characters"):
			err = fmt.Errorf("line %d: Spark cut the plan off here; raise spark.sql.maxPlanStringLength", r.lineNumbers[o])
		case lacksSibling || len(o.Inputs) < sparkMinInputCounts[getOperatorName(o)] ||
			len(o.Inputs) == 0 && (strings.HasPrefix(o.Text, "== ") || r.lineNumbers[o] == len(r.lines) && !hasBalancedBrackets(o.Text)):
			err = fmt.Errorf("line %d: the plan is cut off: %.40s is incomplete or lacks an input", r.lineNumbers[o], o.Text)
		case len(o.Inputs) > 0 && strings.HasPrefix(o.Inputs[0].Text, "== "):
			o.Inputs = o.Inputs[0].Inputs
		}
		o.Text = irrelevantScanDetail.ReplaceAllString(o.Text, "$1")
		if namedScan.MatchString(o.Text) {
			o.Text = strings.TrimRight(scanLocation.ReplaceAllString(o.Text, ""), ", ")
		}
		o.Text += r.statistics[o]
	})
	return err
}

func hasBalancedBrackets(text string) bool {
	return strings.Count(text, "(")+strings.Count(text, "[") <= strings.Count(text, ")")+strings.Count(text, "]")
}

// linkReusedExchanges makes the reused exchange the input of each ReusedExchange, if that exchange's whole subtree precedes
// it.
func (r *sparkReader) linkReusedExchanges(root *logical.Outline) {
	byID, visited := map[string]*logical.Outline{}, map[*logical.Outline]bool{}
	root.Walk(func(o *logical.Outline) {
		id := exchangeID.FindString(o.Text)
		if source := cmp.Or(r.reuses[o], byID[id]); getOperatorName(o) == "ReusedExchange" && visited[source] {
			o.Text, _, _ = strings.Cut(o.Text, "], ")
			o.Text, o.Inputs = strings.TrimSuffix(o.Text, "]")+"]", []*logical.Outline{source}
		} else if id != "" && strings.HasSuffix(getOperatorName(o), "Exchange") {
			byID[id] = o
		}
		visited[o] = true
	})
}
