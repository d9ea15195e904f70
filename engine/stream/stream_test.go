package stream_test

import (
	"testing"
	"time"

	"github.com/planlab/planlab/engine/stream"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/rdd/naive"
)

func TestStateStaysBoundedAndLateRowsAreDropped(t *testing.T) {
	// There is one event per second, and each occurs twice. The input ends with a duplicate of the first and of the last event.
	q := plantest.ParseQuery(t, dialect.Spark, `CREATE TABLE events AS
		SELECT id DIV 2 AS k, TIMESTAMP '2024-03-01 00:00:00' + INTERVAL 1 SECOND * (id DIV 2) AS ts
		FROM (SELECT id FROM range(20000) UNION ALL VALUES (0), (19999));
		SELECT DISTINCT * FROM events`)
	out := plantest.Must(stream.Replay(t.Context(), q, stream.Options{Column: "ts", Delay: time.Minute, BatchRows: 100}))
	if rows := plantest.Must(naive.EvaluateRows(t.Context(), out.Query)); len(rows) != 10_000 || len(out.Late) != 1 || out.MaxKeyCount > 120 {
		t.Errorf("%d rows, %d late, %d keys", len(rows), len(out.Late), out.MaxKeyCount)
	}
}
