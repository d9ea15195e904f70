package engine_test

import (
	"fmt"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
)

// tableDiffSetups creates tables t and u in each engine. They have the same values, except in the row whose id is 1.
var tableDiffSetups = map[string]string{
	"postgres": `CREATE TABLE t (id int, d date, ts timestamp, tz timestamptz, n numeric(9, 2), f real, j json, bits bit(8), u uuid, c char(4), clock time)
		INSERT INTO t VALUES (1, 'infinity', 'infinity', 'infinity', 'NaN', 2857.1428, '1', B'00000001', NULL, 'a', '01:00')
		INSERT INTO t VALUES (2, '2024-01-02', '2024-01-02 03:04:05', '2024-01-02 03:04:05Z', 0.1, 0.5, '{"a":1.50,"b":2}', B'00000101', ` +
		`'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'ab', '09:30')
		CREATE TABLE u AS SELECT * FROM t
		UPDATE u SET d = NULL, ts = NULL, tz = NULL, n = NULL WHERE id = 1
		UPDATE u SET j = '{"b": 2, "a": 1.5}' WHERE id = 2`,
	"mysql": `CREATE TABLE t (id int, d date, ts datetime, tz timestamp NULL, n decimal(9, 3), f float, j json, bits bit(8), u binary(16), c text)
		INSERT INTO t VALUES (1, 0, 0, 0, 7, 2857.1438, '2', 2, NULL, ' a')
		INSERT INTO t VALUES (2, '2024-01-02', '2024-01-02 03:04:05', FROM_UNIXTIME(1704164645), 0.1, 0.5, '{"b":2,"a":1.5}', 5, ` +
		`x'a0eebc999c0b4ef8bb6d6bb9bd380a11', 'ab  ')
		CREATE TABLE u LIKE t
		INSERT INTO u SELECT * FROM t
		UPDATE u SET d = NULL, ts = NULL, tz = NULL, f = 2857.1428 WHERE id = 1
		UPDATE u SET j = '{"a": 1.5, "b": 2}' WHERE id = 2`,
	"sqlite": `CREATE TABLE t (id int, d date, ts datetime, tz timestamp, n decimal(9, 2), j json, clock time)
		INSERT INTO t VALUES (1, 'none', 0, '2000-01-01', 7, '[]', '02:00:00')
		INSERT INTO t VALUES (2, '2024-01-02', '2024-01-02 03:04:05', '2024-01-02T03:04:05Z', 0.1, '{"b":2,"a":1.5}', '09:30:00')`,
}

func TestTablesOfTwoEnginesCompareByValue(t *testing.T) {
	engines := map[string]engine.Engine{}
	for name, setup := range tableDiffSetups {
		engines[name] = findTarget(name).OpenAddress(t, createDatabase(t, name, setup))
	}
	type operand struct{ engineName, from string }
	for _, c := range []struct {
		a, b         operand
		columns      []string
		changedCount int
	}{
		{operand{"postgres", "t"}, operand{"postgres", "u"}, []string{"d", "ts", "tz", "n"}, 1},
		{operand{"postgres", "t"}, operand{"postgres", "u"}, []string{"j"}, 0},
		{operand{"mysql", "t"}, operand{"mysql", "u"}, []string{"d", "ts", "tz", "f"}, 1},
		{operand{"mysql", "t"}, operand{"mysql", "u ORDER BY id"}, []string{"f"}, 1},
		{operand{"mysql", "t"}, operand{"mysql", "u"}, []string{"j"}, 0},
		{operand{"postgres", "t"}, operand{"mysql", "t"}, []string{"d", "ts", "tz", "n", "f", "j", "bits", "c"}, 1},
		{operand{"postgres", "u"}, operand{"mysql", "u"}, []string{"d", "ts", "tz", "f", "u"}, 0},
		{operand{"postgres", "u"}, operand{"sqlite", "t"}, []string{"d", "ts", "tz", "n", "j", "clock"}, 1},
		{operand{"mysql", "t"}, operand{"sqlite", "t"}, []string{"d", "ts", "tz", "j"}, 1},
	} {
		for _, column := range c.columns {
			newSide := func(o operand) diff.Side {
				e := engines[o.engineName]
				return diff.Side{Query: parseOnEngine(t, e, "SELECT id, "+column+" FROM "+o.from), Engine: e}
			}
			for _, operands := range [][2]operand{{c.a, c.b}, {c.b, c.a}} {
				r := diff.CompareSides(t.Context(), newSide(operands[0]), newSide(operands[1]), diff.SideOptions{Key: []string{"id"}})
				actual := fmt.Sprintf("~%d -%d +%d", r.Changed.Count, r.Missing.Count, r.Extra.Count)
				if expected := fmt.Sprintf("~%d -0 +0", c.changedCount); actual != expected || r.Err != nil {
					t.Errorf("column %s of %v: expected %s, got %s, %v, error %v", column, operands, expected, actual, r.Changed.Sample, r.Err)
				}
			}
		}
	}
}
