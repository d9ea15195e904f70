package sql_test

import (
	"testing"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/sql"
)

func TestTimeWindow(t *testing.T) {
	for call, expected := range map[string]string{
		"window(TIMESTAMP '2024-03-01 10:07:00', '10 minutes')":                            "('2024-03-01 10:00:00')",
		"window(TIMESTAMP '2024-03-01 10:07:00', '10 minutes', '5 minutes')":               "('2024-03-01 10:00:00') ('2024-03-01 10:05:00')",
		"window(TIMESTAMP '2024-03-01 10:07:00', '10 minutes', '10 minutes', '8 minutes')": "('2024-03-01 09:58:00')",
		"window(CAST(NULL AS timestamp), '10 minutes')":                                    "",
		// An instant's windows are aligned in UTC, and a local timestamp's in local time.
		"window(TIMESTAMP '2024-03-01 10:07:00', '1 day')":     "('2024-03-01 09:00:00')",
		"window(TIMESTAMP_NTZ '2024-03-01 10:07:00', '1 day')": "('2024-03-01 00:00:00')",
	} {
		query := "SELECT CAST(w.start AS string) FROM (SELECT " + call + " AS w) ORDER BY 1"
		q := plantest.ParseQuery(t, dialect.Spark, "SET spark.sql.session.timeZone = Asia/Tokyo; "+query)
		if actual := plantest.FormatRows(plantest.Must(naive.EvaluateRows(t.Context(), q))); actual != expected {
			t.Errorf("%s starts at %s, expected %s", call, actual, expected)
		}
	}
	_, err := sql.Parse(dialect.Of(dialect.Spark), "SELECT window(TIMESTAMP '2024-03-01', '10 minutes', '5 minutes', '5 minutes')")
	plantest.AssertErrorContains(t, err, "offset must be shorter")
}
