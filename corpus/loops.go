package corpus

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxExpandedLines limits the lines that the loops of one file may repeat.
const maxExpandedLines = 2_000_000

// loop is a running loop or foreach.
type loop struct {
	// names are its variables. Each of items has their comma-separated values for one iteration, starting with the current.
	names, items []string
	// lineIndex is the index of its first line.
	lineIndex int
}

var (
	signedTypes   = []string{"tinyint", "smallint", "integer", "bigint", "hugeint"}
	unsignedTypes = []string{"utinyint", "usmallint", "uinteger", "ubigint", "uhugeint"}
	numericTypes  = slices.Concat(signedTypes, unsignedTypes, []string{"float", "double"})
	// typeLists are the abbreviations in DuckDB's foreach.
	typeLists = map[string][]string{
		"<signed>": signedTypes, "<unsigned>": unsignedTypes, "<integral>": slices.Concat(signedTypes, unsignedTypes),
		"<numeric>": numericTypes, "<alltypes>": slices.Concat(numericTypes, []string{"bool", "interval", "varchar"}),
	}
)

// beginLoop parses "loop NAME START END" or "foreach NAME ITEM...". The concurrent forms run sequentially.
func (p *parser) beginLoop(words []string) error {
	if len(words) < 3 {
		return fmt.Errorf("%s requires a variable and its values", words[0])
	}
	l := loop{names: strings.Split(words[1], ","), lineIndex: p.lineIndex}
	if strings.HasSuffix(words[0], "foreach") {
		for _, word := range words[2:] {
			switch excluded, isExclusion := strings.CutPrefix(word, "!"); {
			case isExclusion && slices.Contains(l.items, excluded):
				l.items = slices.DeleteFunc(l.items, func(item string) bool { return item == excluded })
			case typeLists[strings.ToLower(word)] != nil:
				l.items = append(l.items, typeLists[strings.ToLower(word)]...)
			default:
				l.items = append(l.items, word)
			}
		}
	} else {
		start, startErr := strconv.ParseInt(words[2], 10, 32)
		end, endErr := strconv.ParseInt(words[len(words)-1], 10, 32)
		if len(words) != 4 || startErr != nil || endErr != nil || end-start > maxExpandedLines {
			return fmt.Errorf("%s requires a variable and two integers at most %d apart", words[0], maxExpandedLines)
		}
		for i := start; i < end; i++ {
			l.items = append(l.items, strconv.FormatInt(i, 10))
		}
	}
	p.loops = append(p.loops, l)
	return p.countExpandedLines(len(l.items))
}

func (p *parser) countExpandedLines(count int) error {
	p.expandedLineCount += count
	if p.expandedLineCount > maxExpandedLines {
		return fmt.Errorf("the loops expand to more than %d lines", maxExpandedLines)
	}
	return nil
}

// endLoop starts the next iteration of the innermost loop, or leaves that loop.
func (p *parser) endLoop() error {
	if len(p.loops) == 0 {
		return fmt.Errorf("endloop has no matching loop")
	}
	l := &p.loops[len(p.loops)-1]
	if len(l.items) <= 1 {
		p.loops = p.loops[:len(p.loops)-1]
		return nil
	}
	lineCount := p.lineIndex - l.lineIndex
	l.items, p.lineIndex = l.items[1:], l.lineIndex
	return p.countExpandedLines(lineCount)
}

// isInEmptyLoop reports whether the current line belongs to a loop that has no iteration.
func (p *parser) isInEmptyLoop() bool {
	return slices.ContainsFunc(p.loops, func(l loop) bool { return len(l.items) == 0 })
}

// substituteVariables replaces ${NAME} and {NAME} in line with the value of each loop variable.
func (p *parser) substituteVariables(line string) string {
	for _, l := range p.loops {
		if len(l.items) == 0 || !strings.Contains(line, "{") {
			continue
		}
		for i, item := range strings.SplitN(l.items[0], ",", len(l.names)) {
			line = strings.NewReplacer("${"+l.names[i]+"}", item, "{"+l.names[i]+"}", item).Replace(line)
		}
	}
	return line
}

// evaluateLoopCondition evaluates comparisons of loop variables that are joined by &&, such as i=2&&j<>0. ok is false if
// condition has another form.
func (p *parser) evaluateLoopCondition(condition string) (isTrue, ok bool) {
	isTrue = true
	for term := range strings.SplitSeq(condition, "&&") {
		start := strings.IndexAny(term, "<=>")
		if start <= 0 {
			return false, false
		}
		right := strings.TrimLeft(term[start:], "<=>")
		left, operator := p.substituteVariables("{"+term[:start]+"}"), term[start:len(term)-len(right)]
		order := strings.Compare(left, right)
		leftNumber, leftErr := strconv.Atoi(left)
		if rightNumber, rightErr := strconv.Atoi(right); leftErr == nil && rightErr == nil {
			order = cmp.Compare(leftNumber, rightNumber)
		}
		isTrue = isTrue && strings.Contains(operator, "<=>"[order+1:order+2])
	}
	return isTrue, true
}
