package engine_test

import (
	"context"
	stdsql "database/sql"
	"testing"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
)

func TestMySQLCallsAreTypedWithoutColumnMetadata(t *testing.T) {
	db := plantest.Must(stdsql.Open("mysql", formatMySQLSource(createDatabase(t, "mysql", ""))))
	e := plantest.Must(sqlengine.New(t.Context(), dialect.MySQL, func(ctx context.Context) (sqlengine.Conn, error) {
		conn, err := db.Conn(ctx)
		return struct{ sqlengine.Conn }{&sqlengine.DBConn{Conn: conn}}, err // the wrapper is no TypeDescriber
	}, sqlengine.Options{}))
	defer func() { plantest.AssertEqual(t, []error{e.Close(), db.Close()}, []error{nil, nil}) }()
	for text, expected := range map[string]string{
		"convert(? USING latin1)": "string collate latin1_swedish_ci", "unhex(?)": "binary", "cot(?)": "double",
		"field(?, 1)": "bigint", "bit_or(?)": "bigint unsigned", "sum(?)": "decimal(65,0)",
		"cast(? AS decimal(7,2))": "decimal(65,2)", "makedate(?, 1)": "date", "sec_to_time(?)": "time(0)",
		"cast(? AS datetime(3))": "timestamp(3)",
	} {
		description, err := e.DescribeCall(t.Context(), e.Dialect(), newTemplate(text, value.IntType))
		if actual := description.ResultType.String(); err != nil || actual != expected {
			t.Errorf("%s: actual %q, expected %q; error: %v", text, actual, expected, err)
		}
	}
}
