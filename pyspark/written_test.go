package pyspark

import (
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
)

func TestListExactColumns(t *testing.T) {
	columns := []*logical.Column{{Name: "id", DataType: value.IntType}, {Name: "city", DataType: value.TextType}, {Name: "time", DataType: value.InstantType}}
	for name, test := range map[string]struct {
		write    fileWrite
		city     string
		expected []int
	}{
		"a timestamp may be truncated":       {fileWrite{format: "parquet"}, "", []int{0, 1}},
		"an empty partition value is NULL":   {fileWrite{format: "orc", partitionColumns: []string{"City"}}, "", []int{0}},
		"CSV trims text":                     {fileWrite{format: "csv", options: map[string]string{"header": "true"}}, " Oslo", []int{0}},
		"a backslash may merge CSV records":  {fileWrite{format: "csv"}, `Oslo\`, nil},
		"an unknown option":                  {fileWrite{format: "json", options: map[string]string{"linesep": ","}}, "", nil},
		"CSV skips the row of a single NULL": {fileWrite{format: "csv", partitionColumns: []string{"city", "time"}}, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			indexes, ok := test.write.listExactColumns(columns, []value.Row{{value.NewInt(1), value.NewText(test.city), {}}})
			plantest.AssertEqual(t, ok, test.expected != nil)
			if ok {
				plantest.AssertEqual(t, indexes, test.expected)
			}
		})
	}
}
