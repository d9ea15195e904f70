package explain

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
)

// Edit is one line of the difference between two plans.
type Edit struct {
	// Mark is "-" for a line of only the first, "+" for one of only the second, and " " for one of both or for a gap.
	Mark string `json:"mark"`
	Text string `json:"text"`
}

var (
	// codegenID matches the number of a code generation stage, and plannerIDs those of exchanges and query stages.
	codegenID  = regexp.MustCompile(`^\*(\(\d+\))? ?`)
	plannerIDs = regexp.MustCompile(`, \[(plan_)?id=#?\d+\]|(?P<stage>QueryStage) \d+`)
	// linkNumbers matches the numbers of a drawn outline's links. Replace a match with "$link".
	linkNumbers = regexp.MustCompile(`^\[\d+\] |(?P<link>-> (same as|see|goes on at)) \[\d+\]( but for ids)?`)
	columnIDs   = regexp.MustCompile(`#\d+L?`)
	statistics  = regexp.MustCompile(`, Statistics\(.*\)$`)
	digits      = regexp.MustCompile(`\d+`)
)

// stripIDs returns an operator's text without generated ids.
func stripIDs(text string) string {
	if strings.HasPrefix(text, "[") || strings.Contains(text, "-> ") {
		text = linkNumbers.ReplaceAllString(text, "$link")
	}
	return columnIDs.ReplaceAllString(stripPlannerIDs(text), "")
}

// stripPlannerIDs removes the code generation, exchange and query stage ids from an operator's text.
func stripPlannerIDs(text string) string {
	text = codegenID.ReplaceAllString(text, "")
	if !strings.Contains(text, "id=") && !strings.Contains(text, "QueryStage") { // much faster than a failed match
		return text
	}
	return plannerIDs.ReplaceAllString(text, "$stage")
}

// normalizeOperatorText returns text without ids, statistics and numbers, which is equal across the rounds of an iteration.
func normalizeOperatorText(text string) string {
	return digits.ReplaceAllString(stripIDs(statistics.ReplaceAllString(text, "")), "0")
}

// DiffLines compares the plan texts before and after line by line, ignoring indentation and ids. It keeps contextLines lines
// around each change, and returns nil if there is no change.
func DiffLines(before, after string, contextLines int) []Edit {
	a, b := strings.Split(strings.TrimSpace(before), "\n"), strings.Split(strings.TrimSpace(after), "\n")
	toKeys := func(lines []string) []string {
		out := make([]string, len(lines))
		for i, line := range lines {
			out[i] = stripIDs(strings.TrimLeft(line, " :+-"))
		}
		return out
	}
	r := &editReporter{a: a, b: b}
	if gocmp.Equal(toKeys(a), toKeys(b), gocmp.Reporter(r)) {
		return r.listRewired()
	}
	r.flushAdded()
	return trimToContext(r.edits, contextLines)
}

// editReporter is a go-cmp reporter that collects the edits between the lines a and b.
type editReporter struct {
	a, b         []string
	step         gocmp.SliceIndex
	edits, added []Edit
}

func (r *editReporter) PushStep(step gocmp.PathStep) { r.step, _ = step.(gocmp.SliceIndex) }
func (r *editReporter) PopStep()                     {}

func (r *editReporter) Report(result gocmp.Result) {
	i, j := r.step.SplitKeys()
	if result.Equal() {
		r.flushAdded()
		r.edits = append(r.edits, Edit{" ", r.b[j]})
		return
	}
	if i >= 0 {
		r.edits = append(r.edits, Edit{"-", r.a[i]})
	}
	if j >= 0 {
		r.added = append(r.added, Edit{"+", r.b[j]})
	}
}

func (r *editReporter) flushAdded() { r.edits, r.added = append(r.edits, r.added...), nil }

// listRewired compares two plans that have the same operators in the same order. It returns the
// lines that have another parent, link to another subtree, or read other columns of the same names.
func (r *editReporter) listRewired() (edits []Edit) {
	aIDs, bIDs := map[string]int{}, map[string]int{}
	for i := range slices.Backward(r.a) { // inputs first, since they define the ids
		if describeWiring(r.a[i], aIDs) != describeWiring(r.b[i], bIDs) {
			edits = append(edits, Edit{"+", r.b[i]}, Edit{"-", r.a[i]})
		}
	}
	slices.Reverse(edits)
	return edits
}

var wiringIDs = regexp.MustCompile(`\w*#\d+|-> [a-z ]+\[\d+\]`)

// describeWiring returns a line's indentation, and its column ids and links numbered by first occurrence in numbers.
func describeWiring(line string, numbers map[string]int) string {
	text := strings.TrimLeft(line, " :+-")
	wiring := []int{len(line) - len(text)}
	for _, id := range wiringIDs.FindAllString(stripPlannerIDs(text), -1) {
		numbers[id] = cmp.Or(numbers[id], len(numbers)+1)
		wiring = append(wiring, numbers[id])
	}
	return fmt.Sprint(wiring)
}

func trimToContext(edits []Edit, contextLines int) (kept []Edit) {
	gap := Edit{" ", "..."}
	for i, e := range edits {
		if slices.ContainsFunc(edits[max(i-contextLines, 0):min(i+contextLines+1, len(edits))], func(e Edit) bool { return e.Mark != " " }) {
			kept = append(kept, e)
		} else if len(kept) > 0 && kept[len(kept)-1] != gap {
			kept = append(kept, gap)
		}
	}
	if last := len(kept) - 1; kept[last] == gap {
		return kept[:last]
	}
	return kept
}

// Comparison is the difference between two plans of one stage. Edits is empty if they are equal.
type Comparison struct {
	Stage string `json:"stage"`
	Title string `json:"-"`
	Edits []Edit `json:"edits"`
}

// ForComparing returns a copy of o in which folding hides no difference.
func (o Options) ForComparing() Options {
	return Options{Stages: o.Stages, isLossless: true}
}

// Compare compares the stages that two explanations share, which must have been made with ForComparing.
func Compare(a, b *Explanation) (all []Comparison, err error) {
	for _, x := range a.Stages {
		for _, y := range b.Stages {
			if x.Name == y.Name && x.Name != Candidates {
				all = append(all, Comparison{x.Name, x.Title, append([]Edit{}, DiffLines(x.String(), y.String(), 2)...)})
			}
		}
	}
	if all == nil {
		return nil, errors.New("the two plans have no stage in common")
	}
	return all, nil
}
