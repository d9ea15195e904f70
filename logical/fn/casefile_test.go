package fn_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/plantest/realengine"
)

// The statuses of a record on which planlab and the engine do not agree. See testdata/README.md.
const (
	statusRefused  = "refused"
	statusLenient  = "lenient"
	statusMismatch = "mismatch"
)

// record is one engine's result for one expression.
type record struct{ result, status string }

// testCase is an expression of a case file, with its records by engine name.
type testCase struct {
	// header is the comments, blank lines and section line that precede the expression.
	header string
	// position is the file name and line number.
	position string
	// engines and setup come from the section line.
	engines []string
	setup   string
	// from is empty, or the FROM clause on table t and the clauses that follow it.
	expr, from string
	records    map[string]record
}

type caseFile struct {
	path  string
	cases []*testCase
}

var (
	sectionLine    = regexp.MustCompile(`^\[([a-z ]+)\] ?(.*)$`)
	recordLine     = regexp.MustCompile(`^\t([a-z ]+)(?: \((refused|lenient|mismatch)\))?: (.*)$`)
	expressionLine = regexp.MustCompile(`^(\S.*?)( FROM t\b.*)?$`)
)

func readCaseFiles(t *testing.T) (files []*caseFile) {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no case files in testdata: %v", err)
	}
	for _, path := range paths {
		file, err := readCaseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

func readCaseFile(path string) (*caseFile, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := &caseFile{path: path}
	var next testCase
	for i, line := range strings.Split(strings.TrimRight(string(data), "\n"), "\n") {
		next.position = fmt.Sprintf("%s:%d", path, i+1)
		section := sectionLine.FindStringSubmatch(line)
		result := recordLine.FindStringSubmatch(line)
		expression := expressionLine.FindStringSubmatch(line)
		switch {
		case line == "" || line[0] == '#':
			next.header += line + "\n"
		case section != nil && areTargetNames(section[1]):
			next.header += line + "\n"
			next.engines, next.setup = strings.Fields(section[1]), section[2]
		case result != nil && file.cases != nil:
			for name := range strings.FieldsSeq(result[1]) {
				file.cases[len(file.cases)-1].records[name] = record{result: result[3], status: result[2]}
			}
		case section == nil && expression != nil && next.engines != nil:
			c := next
			c.expr, c.from, c.records = expression[1], expression[2], map[string]record{}
			file.cases, next.header = append(file.cases, &c), ""
		default:
			return nil, fmt.Errorf("%s: expected a section of known engines, an expression or a record, got %q", next.position, line)
		}
	}
	return file, nil
}

func areTargetNames(names string) bool {
	return !slices.ContainsFunc(strings.Fields(names), func(name string) bool {
		return !slices.ContainsFunc(realengine.Targets, func(target realengine.Target) bool { return target.Name == name })
	})
}

// write saves the file, with one line for all engines that have the same record.
func (f *caseFile) write() error {
	var out strings.Builder
	for _, c := range f.cases {
		out.WriteString(c.header + c.expr + c.from + "\n")
		for i, name := range c.engines {
			r, recorded := c.records[name]
			isSame := func(other string) bool { return c.records[other] == r }
			if !recorded || slices.ContainsFunc(c.engines[:i], isSame) {
				continue
			}
			label := strings.Join(slices.DeleteFunc(slices.Clone(c.engines), func(other string) bool { return !isSame(other) }), " ")
			if r.status != "" {
				label += " (" + r.status + ")"
			}
			fmt.Fprintf(&out, "\t%s: %s\n", label, r.result)
		}
	}
	return os.WriteFile(f.path, []byte(out.String()), 0o600)
}

// selectCases returns the cases whose section lists engineName.
func (f *caseFile) selectCases(engineName string) []*testCase {
	return slices.DeleteFunc(slices.Clone(f.cases), func(c *testCase) bool { return !slices.Contains(c.engines, engineName) })
}

func (f *caseFile) name() string { return strings.TrimSuffix(filepath.Base(f.path), ".txt") }
