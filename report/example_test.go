package report_test

import (
	"os"

	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/report"
)

func ExampleTextWriter_WriteResult() {
	columns := []value.Field{{Name: "id", Type: value.BigIntType}, {Name: "name", Type: value.TextType}}
	rows := []value.Row{{value.NewInt(1), value.NewText("NULL")}, {value.NewInt(200), value.NewText("a\x1b[2J")}}
	report.NewTextWriter(os.Stdout, nil).WriteResult(columns, rows)
	// Output:
	//  id  name
	// ---  ----------
	//   1  'NULL'
	// 200  "a\x1b[2J"
	// (2 rows)
}
