package frame_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/frame"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/plantest"
)

func collectCheckedRows(t *testing.T, f *frame.Frame) string {
	t.Helper()
	f.AssertSound(t)
	all, err := f.Collect()
	if err != nil {
		t.Fatal(err)
	}
	return plantest.FormatRows(all)
}

func TestDropDuplicates(t *testing.T) {
	events := frame.NewSession(t.Context()).Read("../examples/events.csv")
	for expected, f := range map[int64]*frame.Frame{8: events, 7: events.DropDuplicates(), 3: events.DropDuplicates("DEVICE")} {
		plantest.AssertEqual(t, plantest.Must(f.Count()), expected)
	}
	plantest.AssertEqual(t, events.DropDuplicates("device").Diff().Verdict, diff.Undetermined)
	plantest.AssertEqual(t, plantest.Must(events.Select("device AS k", "reading AS k").DropDuplicates("k").Count()), 7)
	plantest.AssertErrorContains(t, events.DropDuplicates("nope").Limit(1).Err(), "nope", "device", "reading")

	faulty := frame.On(t.Context(), plantest.NewBuiltin("partition-local-dedup"))
	faulty.SQL("SET spark.sql.shuffle.partitions = 4")
	input := faulty.Read("../examples/events.csv")
	plantest.AssertEqual(t, input.Union(input).DropDuplicates("device").Diff().Verdict, diff.Different)
}

func TestFirstEventOfEachWindow(t *testing.T) {
	first := frame.NewSession(t.Context()).Read("../examples/events.csv").
		GroupBy(frame.TimeWindow("timestamp", 10*time.Minute, 5*time.Minute)).Agg("collect_list(timestamp) AS times").
		Explode("times", "ts").
		WithColumn("n", frame.Over("row_number()", []string{"window"}, "ts")).Filter("n = 1").
		Select("date_format(window.start, 'HH:mm') AS start", "date_format(ts, 'HH:mm:ss')").OrderBy("start")
	plantest.AssertEqual(t, collectCheckedRows(t, first),
		"('08:55', '09:01:30') ('09:00', '09:01:30') ('09:05', '09:07:10') ('09:10', '09:10:00') ('09:25', '09:31:45') ('09:30', '09:31:45')")
}

func TestMethodsAndSQLProduceEqualPlans(t *testing.T) {
	s := frame.NewSession(t.Context())
	animals := s.Read("../examples/livestock.csv")
	plantest.AssertEqual(t, animals.CreateTempView("animals"), nil)
	fromMethods := animals.Select("hodnota AS quantity", "rok AS year", "DRUHZVIRE_txt AS animal").
		Filter("uzemi_txt = 'Olomoucký kraj'").Filter("year = '2018'").OrderBy("quantity DESC")
	fromSQL := s.SQL(string(plantest.Must(os.ReadFile("../examples/livestock.sql"))))
	getFingerprint := func(f *frame.Frame) string {
		return logical.FingerprintPlan(plantest.Must(plantest.NewBuiltin().Plan(plantest.Must(f.Query()))).Optimized.Plan).String()
	}
	plantest.AssertEqual(t, getFingerprint(fromMethods), getFingerprint(fromSQL))
	all := plantest.Must(fromMethods.Collect())
	plantest.AssertEqual(t, fmt.Sprint(len(all), all[0], all[8]), "9 (609373, 2018, 'Drůbež') (1599, 2018, 'Kozy')")
}

func TestTransformations(t *testing.T) {
	s := frame.NewSession(t.Context())
	a, b := s.SQL("SELECT * FROM VALUES (1, 'x'), (2, 'y'), (2, 'y') t (k, v)"), s.SQL("SELECT * FROM VALUES (2, 5), (3, 6) t (k, w)")
	checkpoint := b.Checkpoint()
	for expected, f := range map[string]*frame.Frame{
		"(1, 'x', NULL) (2, 'y', 5) (3, NULL, 6)": a.Distinct().JoinUsing(b, frame.Full, "k").OrderBy("k"),
		"('x')":                a.As("a").Join(b.As("b"), frame.Anti, "a.k = b.k").Drop("k"),
		"(2, 3)":               checkpoint.As("l").Join(checkpoint.As("r"), frame.Inner, "l.k < r.k").Select("l.k", "r.k"),
		"(3, 6) (3, 6) (2, 5)": b.Union(b).OrderBy("k DESC").Limit(3),
		"(1, 1) (2, 2)":        a.GroupBy("k").Agg("count(*) AS n").OrderBy("n"),
		"(20, 5) (30, 6)":      b.WithColumn("k", "k * 10").OrderBy("w"),
		"('it''s')":            b.Limit(1).Select(s.Text("it's") + " AS " + s.Name("a`b")),
		"(11)":                 s.FromRDD(plantest.Must(b.RDD()), "k INT, w INT").GroupBy().Agg("sum(w)"),
	} {
		plantest.AssertEqual(t, collectCheckedRows(t, f), expected)
	}
	plantest.AssertEqual(t, a.Filter("k = 1; DROP TABLE t").Err() != nil, true)
	plantest.AssertErrorContains(t, a.Union(a.Select("k")).Err(), "columns")
}

func TestWriteDoesNotOverwrite(t *testing.T) {
	s, path := frame.NewSession(t.Context()), filepath.Join(t.TempDir(), "out.parquet")
	plantest.AssertEqual(t, s.SQL("SELECT 1 AS n").Write(path), nil)
	plantest.AssertErrorContains(t, s.SQL("SELECT 2 AS n").Write(path), "exists")
	plantest.AssertEqual(t, collectCheckedRows(t, s.Read(path)), "(1)")
	plantest.AssertEqual(t, s.SQL("SELECT 2 AS n").Overwrite(path), nil)
	plantest.AssertEqual(t, collectCheckedRows(t, s.Read(path)), "(2)")
}

func TestExplainAndWhy(t *testing.T) {
	f := frame.NewSession(t.Context()).Read("../examples/events.csv").Filter("timestamp > '2024-01-01'").Select("device")
	var plan strings.Builder
	plantest.AssertEqual(t, f.Explain(&plan, "optimized"), nil)
	plantest.AssertErrorContains(t, errors.New(plan.String()), "Optimized plan", "Filter")
	plantest.AssertEqual(t, f.Columns()[0].Name, "device")
	plantest.AssertEqual(t, plantest.Must(f.Why()).Funnel.Rows, 7)
}

func TestLinksNoEngineDriver(t *testing.T) {
	linked := plantest.Must(exec.Command("go", "list", "-deps", ".", "../fuzz/...", "../diff/...", "../corpus").Output())
	plantest.AssertEqual(t, regexp.MustCompile(`.*(modernc|duckdb|go-sql-driver|jackc|spark-connect).*`).FindAllString(string(linked), -1), nil)
}

func TestAssertSoundFailsOnInjectedFault(t *testing.T) {
	r := &plantest.Recorder{TB: t}
	faulty := frame.On(t.Context(), plantest.NewBuiltin("count-ignores-nulls"))
	faulty.SQL("SELECT * FROM VALUES (1), (NULL) t (x)").GroupBy().Agg("count(x)").AssertSound(r)
	plantest.AssertErrorContains(t, errors.New(r.Messages), "different", "count-ignores-nulls")
}
