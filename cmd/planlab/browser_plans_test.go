package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/planlab/planlab/explain"
	"github.com/planlab/planlab/plantest"
)

// With -update, this test also regenerates the README's screenshot.
func TestHTMLDiffReport(t *testing.T) {
	b := startBrowser(t)
	url := b.writeReport("diff", "examples/lossy-join.sql", "--inject", "misaligned-shuffle")
	b.runAtBothWidths(url, func(b *browser) {
		b.assertMarksInView(2)
		b.assertText(".marked .counts", "220|200")
		checkFoldsOpen(b)
		b.assertCountsUnclipped()
	})

	b.openPage(url, wideWidth)
	if *plantest.Update {
		plantest.AssertEqual(t, os.WriteFile("../../docs/report.png", plantest.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o644), nil)
	}
	assertContains(t, b.getText("main"), "different", "misaligned-shuffle", "site-", "CREATE TABLE", explain.DifferenceWarning)
	b.assertScript("new Set(findElements(document, 'path').map(p => p.getAttribute('stroke-width'))).size > 1", "true")
	b.assertScript("performance.getEntriesByType('resource').length", "0")

	// Nothing has the focus on load, and the marked join is selected.
	b.runActions(chromedp.KeyEvent(kb.ArrowDown))
	b.assertText(".plan:first-child .detail", "Distinct [s.site]\n6000 rows")
	b.runActions(chromedp.KeyEvent(kb.Enter + kb.ArrowDown))
	b.assertText(".plan:first-child .detail", "Distinct [w.site]\n220 rows")

	const background = "getComputedStyle(document.body).backgroundColor"
	light := b.evaluateScript(background)
	b.clickElement("#theme", "")
	plantest.AssertEqual(t, b.evaluateScript(background) != light, true)
}

// checkFoldsOpen opens a round of the iteration, a view and a reference of examples/lossy-join.sql, in the engine's plan.
func checkFoldsOpen(b *browser) {
	const plan, closed = ".plan:last-child ", ".plan:last-child [aria-expanded=false] "
	assertShown := func(text string, expected bool) {
		b.t.Helper()
		b.assertScript(fmt.Sprintf("findElement(document, %q).textContent.includes(%q)", plan+".graph", text), fmt.Sprint(expected))
	}
	assertShown("(a.score % 7) <> 5", false)
	b.clickElement(closed+".text", "(the round before)")
	assertShown("(a.score % 7) <> 5", true)
	assertShown("(a.score % 7) <> 4", false)
	b.clickElement(closed+".text", "View sites_4")
	assertShown("(a.score % 7) <> 4", true)
	b.clickElement(plan+"[aria-selected] .toggle", "")
	assertShown("(a.score % 7) <> 4", false)

	const iterationCount = "findElements(document, '.plan:last-child .text').filter(e => e.textContent.startsWith('Iteration')).length"
	b.clickElement(plan+".line:nth-last-child(1) .reference", "")
	assertContains(b.t, b.getText(plan+".detail"), "Iteration")
	b.assertScript(iterationCount, "1")
	b.clickElement(closed+".text", "View sites_6")
	b.assertScript(iterationCount, "2")
}

func TestHTMLMarksDeepOperator(t *testing.T) {
	script := "CREATE TABLE t AS SELECT id, nullif(id % 2, 0) AS x FROM range(2000); CREATE TABLE u AS SELECT id FROM range(2000); SELECT sum(id) FROM "
	var before, after strings.Builder
	for i := range 30 {
		fmt.Fprintf(&before, "(SELECT id FROM u WHERE id <> %d %s SELECT id FROM ", i, []string{"UNION ALL", "UNION"}[i*i%7%2])
		fmt.Fprintf(&after, ") AS level%d", i)
	}
	script += before.String() + "(SELECT count(x) + 5000 AS id FROM t) AS total" + after.String()
	b := startBrowser(t)
	b.runAtBothWidths(b.writeReport("diff", "-e", script, "--inject", "count-ignores-nulls"), func(b *browser) {
		b.assertScript("findElement(document, '.plan .scroll').scrollTop > 0", "true")
		b.assertMarksInView(2)
		b.assertCountsUnclipped()
	})
}

func TestHTMLRealEngines(t *testing.T) {
	const unorderedLimit = `CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2), (3);
		SELECT s.id FROM (SELECT a.id FROM t a JOIN t b ON a.id < b.id LIMIT 1) s JOIN t c ON s.id < c.id`
	b := startBrowser(t)
	for _, c := range []struct {
		name, engine string
		args         []string
		// expectedMarks holds the name of the marked operator of each plan. SQLite's plan is not a tree of operators.
		expectedMarks string
	}{
		{"SQLite", "sqlite", []string{"-e", unorderedLimit}, "Limit"},
		{"PostgreSQL", os.Getenv(engineVariables["postgres"]), []string{"-e", unorderedLimit}, "Limit|Limit"},
		{"Spark", os.Getenv(engineVariables["spark"]), []string{"examples/spark-58384.sql", "--max-executions", "48"}, "Join|BroadcastNestedLoopJoin"},
	} {
		b.runSubtest(c.name, func(b *browser) {
			if c.engine == "" {
				b.t.Skip("the engine's environment variable is not set")
			}
			b.runAtBothWidths(b.writeReport(append([]string{"diff", "--engine", c.engine}, c.args...)...), func(b *browser) {
				assertContains(b.t, b.getText(".plan:last-child figcaption"), c.name)
				b.assertText(".operator.marked b", c.expectedMarks)
				b.assertMarksInView(strings.Count(c.expectedMarks, "|") + 1)
				b.assertCountsUnclipped()
				b.clickElement(".plan:first-child .toggle", "")
				b.assertScript("findElements(document, '.plan:first-child .line').length", "1")
			})
		})
	}
}

func TestHTMLExplain(t *testing.T) {
	b := startBrowser(t)
	b.openReport("explain", "examples/lossy-join.sql", "--full")
	b.assertScript("findElements(document, '.operator').length > 1000", "true")
	b.runActions(chromedp.KeyEvent(kb.ArrowLeft))
	b.assertText(".tabs [aria-selected=true]", explain.Candidates)

	// The steps differ in height, and the page is scrolled to its end.
	b.clickElement(".tabs button", explain.Physical)
	for i := range 6 {
		b.evaluateScript("scrollTo(0, document.body.scrollHeight)")
		x, y := b.scrollToElement(".next", "")
		b.runActions(chromedp.MouseClickXY(x, y))
		b.assertScript(fmt.Sprintf("document.elementFromPoint(%v, %v).className", x, y), "next")
		assertContains(t, b.getText(".position"), fmt.Sprintf("step %d of", i+2))
	}
	b.runActions(chromedp.KeyEvent(kb.ArrowLeft))
	assertContains(t, b.getText(".position"), "step 6 of")
}
