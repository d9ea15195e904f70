package catalyst

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/plantest"
)

const minimalExport = `{"format":1,"release":"4.1.2","root":1,"types":[{"name":"int"}],
	"expressions":[{"class":"Literal","type":0,"value":"7"},{"class":"UnaryPositive","type":0,"children":[0]}],
	"nodes":[{"class":"OneRowRelation"},
		{"class":"Project","output":[{"name":"n","type":0}],"children":[0],"expressions":{"projectList":[1]}}]}`

// importData decodes and imports data, with empty inputs.
func importData(t *testing.T, data []byte) error {
	e, err := Decode(data)
	if err != nil {
		return err
	}
	p, err := Import(t.Context(), e, Options{Delegate: batchDelegate{}, OpenInput: (&capture{}).openInput})
	if err != nil {
		return err
	}
	return logical.ValidateGraph(p.Query.Plan)
}

func TestMalformedExportIsRejected(t *testing.T) {
	plantest.AssertEqual(t, importData(t, []byte(minimalExport)), nil)
	for _, test := range []struct{ old, replacement, expected string }{
		{`]}}]}`, `]}}`, "unexpected EOF"},
		{`"format":1`, `"format":2`, "format is 2, expected 1"},
		{`"root":1`, `"root":2`, "root node index 2 is outside [0, 2)"},
		{`{"name":"int"}`, `{"kind":"array"}`, `kind "array" cannot have 0 fields`},
		{`{"name":"int"}`, `{"kind":"array","fields":[{"type":0}]}`, "type 0: type index 0 is outside [0, 0)"},
		{`"type":0,"children":[0]`, `"type":0,"children":[1]`, "expression 1: child index 1 is outside [0, 1)"},
		{`"value":"7"`, `"plan":1`, "projectList has a subquery whose plan index is not below 1"},
		{`"value":"7"`, `"value":"x"`, `expression 0: strconv.ParseInt: parsing "x"`},
		{`"children":[0],"expr`, `"children":[1],"expr`, "node 1: child index 1 is outside [0, 1)"},
		{`"children":[0],"expr`, `"expressions":{},"expr`, "duplicate object member name"},
		{`"projectList":[1]`, `"projectList":[1,1]`, "Project has 2 expressions for 1 output columns"},
		{`"class":"Literal"`, `"class":"OuterReference","depth":1`, "exceeds the number of enclosing subqueries"},
	} {
		err := importData(t, []byte(strings.Replace(minimalExport, test.old, test.replacement, 1)))
		plantest.AssertErrorContains(t, err, "invalid plan export", test.expected)
	}
}

// TestMutatedExportDoesNotPanic replaces a number or a class name with another token of the same export.
func TestMutatedExportDoesNotPanic(t *testing.T) {
	captures, random := readCaptures(latestCaptures), rand.New(rand.NewPCG(1, 1))
	patterns := []*regexp.Regexp{regexp.MustCompile(`\b\d+\b`), regexp.MustCompile(`"class":"\w+"`), regexp.MustCompile(`\[[\d,]*\]`)}
	for _, name := range slices.Sorted(maps.Keys(captures)) {
		data := captures[name].Export
		for _, pattern := range patterns {
			matches := pattern.FindAllIndex(data, -1)
			for range plantest.ScaleCount(30) {
				target, source := matches[random.IntN(len(matches))], matches[random.IntN(len(matches))]
				mutated := slices.Concat(data[:target[0]], data[source[0]:source[1]], data[target[1]:])
				if err := importData(t, mutated); abort.IsInternal(err) {
					t.Fatalf("%s with %s at offset %d: %v", name, data[source[0]:source[1]], target[0], err)
				}
			}
		}
	}
}
