package corpus

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type parser struct {
	file      *File
	lines     []string
	lineIndex int
	next      Record

	loops             []loop
	expandedLineCount int
	// isSkipping is true between "mode skip" and "mode unskip", and skipsNext after a loop condition that excludes the next record.
	isSkipping, skipsNext bool
	// defaultSort is the sort mode that "control sortmode" has set.
	defaultSort string
}

// Parse parses text as a sqllogictest file. Errors are prefixed with name and the line number.
func Parse(name, text string) (*File, error) {
	p := &parser{file: &File{Name: name}, lines: strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")}
	for ; p.lineIndex < len(p.lines); p.lineIndex++ {
		line := p.lineIndex + 1
		halt, err := p.parseLine(p.substituteVariables(p.lines[p.lineIndex]))
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		if halt {
			return p.file, nil
		}
	}
	if p.next.Rows != nil {
		return nil, fmt.Errorf("%s:%d: the file ends after %q lines with no query", name, len(p.lines), directivePrefix+" row")
	}
	if len(p.loops) > 0 {
		return nil, fmt.Errorf("%s:%d: the loop has no matching endloop", name, p.loops[0].lineIndex+1)
	}
	return p.file, nil
}

// ignoredCommands can't change the result of a query that planlab runs. A record that needs an extension is unsupported anyway.
var ignoredCommands = strings.Fields("hash-threshold require sleep subtest restart reconnect connection tags reset unzip")

// unsupportedCommands may change later results. planlab never runs the shell command of "system".
var unsupportedCommands = strings.Fields("require-env test-env include load set system let user continue")

func (p *parser) parseLine(line string) (halt bool, err error) {
	if directive, isDirective := strings.CutPrefix(line, directivePrefix); isDirective {
		key, argument, _ := strings.Cut(strings.TrimSpace(directive), " ")
		return false, p.parseDirective(key, argument)
	}
	if strings.HasPrefix(line, "# group: [") && p.file.Records == nil {
		p.file.isFromDuckDB = true
	}
	command, _, _ := strings.Cut(line, "#")
	fields := strings.Fields(command)
	words := append(slices.Clip(fields), "", "", "")
	switch words[0] {
	case "":
	case "skipif", "onlyif":
		return false, p.parseCondition(words)
	case "halt":
		if p.next.SkipIf == nil && p.next.OnlyIf == nil {
			return !p.isSkipping, nil
		}
		p.addRecord(p.lineIndex + 1)
	case "statement", "query":
		return false, p.parseRecord(words)
	case "loop", "concurrentloop", "foreach", "concurrentforeach":
		return false, p.beginLoop(fields)
	case "endloop":
		return false, p.endLoop()
	case "mode":
		p.isSkipping = words[1] == "skip" || p.isSkipping && words[1] != "unskip"
	case "control":
		if words[1] == "sortmode" {
			p.defaultSort = words[2]
		}
	default:
		return false, p.parseOtherCommand(words)
	}
	return false, nil
}

func (p *parser) parseOtherCommand(words []string) error {
	switch line := p.lineIndex + 1; {
	case words[0] == "reset" && words[1] == "label":
		p.next.resetsLabels = true
	case slices.Contains(unsupportedCommands, words[0]):
		if words[0] == "system" || words[0] == "let" {
			p.readBody()
		}
		p.next.Command = words[0]
		p.addRecord(line)
	case !slices.Contains(ignoredCommands, words[0]):
		return fmt.Errorf("unknown sqllogictest record type %.30q", words[0])
	}
	return nil
}

func (p *parser) parseCondition(words []string) error {
	switch isTrue, isLoopCondition := p.evaluateLoopCondition(words[1]); {
	case words[1] == "":
		return fmt.Errorf("%s requires a dialect name", words[0])
	case isLoopCondition:
		p.skipsNext = p.skipsNext || isTrue == (words[0] == "skipif")
	case words[0] == "skipif":
		p.next.SkipIf = append(p.next.SkipIf, words[1])
	default:
		p.next.OnlyIf = append(p.next.OnlyIf, words[1])
	}
	return nil
}

// addRecord adds p.next, which starts at line, to the file.
func (p *parser) addRecord(line int) {
	p.next.Line, p.next.isSkipped = line, p.isSkipping || p.skipsNext || p.isInEmptyLoop()
	p.file.Records, p.next, p.skipsNext = append(p.file.Records, p.next), Record{}, false
}

func (p *parser) parseDirective(key, argument string) (err error) {
	switch key {
	case "format":
		if version, err := strconv.Atoi(argument); err != nil || version < 1 || version > Format {
			return fmt.Errorf("unsupported format version %q: this release supports versions 1 to %d", argument, Format)
		}
		p.file.isFromPlanlab = true
	case "dialect":
		p.file.Dialect = argument
	case "setting":
		p.next.Settings = append(p.next.Settings, argument)
	case "row":
		p.next.Rows = append(p.next.Rows, argument)
	case "several-answers":
		p.next.SeveralAnswers = true
	case "runs":
		p.next.Runs, err = strconv.Atoi(argument)
		if err != nil || p.next.Runs < 1 || p.next.Runs > 10_000 {
			return fmt.Errorf("runs must be an integer from 1 to 10000, got %q", argument)
		}
	case "known-failure":
		p.next.KnownFailures = append(p.next.KnownFailures, argument)
	case "note", "found-on", "blame", "seed", "wrong-row", "failure": // informational only
	default:
		return fmt.Errorf("unknown directive %q", directivePrefix+" "+key)
	}
	return nil
}

// readBlock returns the lines up to the next blank line or, if stopsAtSeparator is true, up to "----".
func (p *parser) readBlock(stopsAtSeparator bool) (lines []string, hasSeparator bool) {
	lines = []string{}
	p.lineIndex++
	for ; p.lineIndex < len(p.lines) && strings.TrimSpace(p.lines[p.lineIndex]) != ""; p.lineIndex++ {
		if stopsAtSeparator && strings.TrimRight(p.lines[p.lineIndex], " \t") == "----" {
			return lines, true
		}
		lines = append(lines, p.substituteVariables(p.lines[p.lineIndex]))
	}
	return lines, false
}

// readBody returns a record's SQL, and the lines after its "----". result is nil if there is no such line.
func (p *parser) readBody() (sql string, result []string) {
	lines, hasSeparator := p.readBlock(true)
	if hasSeparator {
		result, _ = p.readBlock(false)
	}
	return strings.Join(lines, "\n"), result
}

// skipErrorMessage skips the paragraphs of a sqllogictest-rs error message, which ends at two blank lines. DuckDB's ends at one.
func (p *parser) skipErrorMessage() {
	for p.lineIndex+1 < len(p.lines) && !p.file.isFromDuckDB && !recordStart.MatchString(p.lines[p.lineIndex+1]) {
		p.readBlock(false)
	}
}

// recordStart matches a line that can follow a record: a blank line, a comment or a command.
var recordStart = regexp.MustCompile(`^(\s*$|#|(statement|query|skipif|onlyif|halt|mode|control|\w*loop|\w*foreach|` +
	strings.Join(slices.Concat(ignoredCommands, unsupportedCommands), "|") + `)\b)`)

func (p *parser) parseRecord(words []string) (err error) {
	r, line := &p.next, p.lineIndex+1
	r.IsQuery, r.ExpectsError = words[0] == "query", words[1] == "error"
	switch {
	case r.Rows != nil && (r.ExpectsError || !r.IsQuery):
		return fmt.Errorf("%q lines precede a record that returns no rows", directivePrefix+" row")
	case r.ExpectsError:
	case r.IsQuery:
		err = p.parseQueryOptions(words[1], words[2:])
	case words[1] == "count":
		count, parseErr := strconv.ParseInt(words[2], 10, 64)
		if parseErr != nil {
			return fmt.Errorf("statement count requires an integer, got %q", words[2])
		}
		r.AffectedRowCount = &count
	case words[1] == "maybe":
		r.MayFail = true
	case words[1] != "ok":
		return fmt.Errorf("statement must be followed by ok, error, count or maybe, got %q", words[1])
	}
	if err != nil {
		return err
	}
	r.SQL, r.resultLines = p.readBody()
	if r.SQL == "" {
		return fmt.Errorf("the record has no SQL")
	}
	if r.ExpectsError && r.resultLines != nil {
		p.skipErrorMessage()
	}
	if r.resultLines != nil {
		r.Expected = []string{}
	}
	for _, resultLine := range r.resultLines {
		r.Expected = append(r.Expected, strings.Split(resultLine, "\t")...)
	}
	p.addRecord(line)
	return nil
}

var (
	typeCodes = regexp.MustCompile(`^[A-Za-z?]*$`)
	sortModes = []string{"nosort", "rowsort", "valuesort", "sort"}
)

// parseQueryOptions parses the words after "query". options are a sort mode or a connection's name, and then a label.
func (p *parser) parseQueryOptions(types string, options []string) error {
	r := &p.next
	if !typeCodes.MatchString(types) {
		return fmt.Errorf("query requires a type letter for each column, got %q", types)
	}
	if index := slices.Index(options, "retry"); index >= 0 {
		options = append(options[:index], "", "")
	}
	if slices.Contains(sortModes, types) { // sqllogictest-rs allows a query without types
		types, options = "", append([]string{types}, options...)
	}
	r.Types, r.Sort, r.Label = types, p.defaultSort, options[1]
	for option := range strings.SplitSeq(options[0], ",") {
		switch {
		case slices.Contains(sortModes, option):
			r.Sort = cmp.Or(strings.TrimPrefix(option, "sort"), "rowsort")
		case option == "colnames":
			r.HasColumnNames = true
		case strings.Contains(option, "sort"):
			return fmt.Errorf("sort mode must be nosort, rowsort or valuesort, got %q", option)
		}
	}
	return nil
}
