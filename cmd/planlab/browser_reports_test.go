package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/planlab/planlab/plantest"
)

func TestHTMLReports(t *testing.T) {
	b := startBrowser(t)
	b.runSubtest("script", checkScriptPage)
	b.runSubtest("changed cells", checkChangedCellsPage)
	b.runSubtest("campaign", checkCampaignPage)
	b.runSubtest("row flow", checkRowFlowPage)
	b.runSubtest("markup", checkMarkupIsText)
}

func checkScriptPage(b *browser) {
	b.openReport("diff", "--inject", "self-equality-is-true", "-e", `CREATE TABLE t AS SELECT id, nullif(id % 2, 0) AS x FROM range(60);
		SELECT 1; SELECT id, 'a' AS label FROM t WHERE x = x AND concat(id) <> 'a   b'; SELECT missing FROM t`)
	b.assertScript("document.title", "planlab: 1 different, 1 error, 1 same: 3 reports")
	b.assertText(".index .badge", "different|error|same")
	assertContains(b.t, b.getText("#section-2 dd"), "'a   b'")
	assertContains(b.t, b.getText("#section-2 .rows"), "30 rows (20 shown)", "and 10 more")
	b.assertScript("findElements(document, 'thead th, tbody tr:first-child td').map(e => getComputedStyle(e).textAlign)", "right,left,right,left")

	b.assertScript("findElements(document, 'details').map(e => e.open)", "false,true,true")
	b.clickElement(".index a", "Query 1")
	b.assertScript("findElement(document, '#section-1 .operator').checkVisibility()", "true")
}

func checkChangedCellsPage(b *browser) {
	b.openReport("diff", "--key", "id", "-e", "SELECT id, concat('a b ', id) AS v FROM range(15)", "-e", "SELECT id, concat('a x ', id) AS v FROM range(15)")
	b.assertText("tr:first-child mark", "b|x")
	b.assertScript("findElements(document, '.before').length", "15")
	b.assertScript("findElements(document, '.rows .scroll').filter(e => e.scrollHeight > e.clientHeight).length", "0")
}

func checkCampaignPage(b *browser) {
	directory := b.t.TempDir()
	args := []string{"fuzz", "--seed", "1", "--checks", "1000", "--inject", "count-ignores-nulls", "--out", directory}
	b.openReport(args...)
	assertContains(b.t, b.getText(".index a"), "Finding 1", "count-ignores-nulls")
	b.assertMarksInView(2)
	b.openReport(append(args, "--corpus", directory)...)
	assertContains(b.t, b.getText("#summary"), "reproduced a known failure", directory)
}

func checkRowFlowPage(b *browser) {
	script := strings.Join([]string{
		"CREATE TABLE orders (id INT, code STRING); INSERT INTO orders VALUES (1, 'a'), (2, 'b '), (3, 'unquoted');",
		"CREATE TABLE codes (code STRING); INSERT INTO codes VALUES ('a'), ('b');",
		"CREATE VIEW known AS WITH matched AS (",
		"  SELECT /* 😀 */ id FROM orders o JOIN codes c ON o.code = c.code",
		") SELECT id FROM matched;",
		"SELECT id FROM known;",
	}, "\n")
	b.runAtBothWidths(b.writeReport("why", "-e", script), func(b *browser) {
		b.assertText(".stage .text", "orders|codes|known|matched|(final SELECT)|query")
		b.assertText(".stage.marked[aria-selected] .counts span", "3|1")
		b.assertScript("findElements(document, '.flow path').length", "4")
		b.assertScript(`findElements(document, '.sql-line.selected mark').map(e => e.textContent).join('').match(/^(JOIN codes c ON )?o.code = c.code$/) !== null`, "true")
		assertContains(b.t, b.getText(".annotation.marked"), "1. whitespace")
		b.assertScript("findElement(document, '.flow').textContent.includes('INSERT')", "false")
		b.assertCountsUnclipped()

		b.clickElement(".stage[aria-expanded] .toggle", "")
		b.assertText(".stage .text", "orders|codes|known|query")
		b.assertText(".stage.marked .text", "known")
		b.runActions(chromedp.KeyEvent(kb.ArrowDown))
		b.assertText(".sql-line.selected", "SELECT id FROM known;")
		b.clickElement(".flow nav button", "whitespace")
		b.assertText(".stage[aria-selected] .text", "matched")
	})
}

func checkMarkupIsText(b *browser) {
	const markup = `</pre></script><!--<script><img src=x>"`
	script := fmt.Sprintf("CREATE TABLE `%s` (`%[1]s` STRING); INSERT INTO `%[1]s` VALUES ('%[1]s'), (NULL); SELECT 1; "+
		"SELECT count(`%[1]s`), max(`%[1]s`) FROM `%[1]s` WHERE `%[1]s` <> 'x' OR true", markup)
	path := plantest.WriteTempFile(b.t, "script.sql", script)
	for _, command := range []string{"explain", "diff", "why"} {
		b.openReport(command, path, "--inject", "count-ignores-nulls")
		b.assertScript("document.images.length", "0")
		assertContains(b.t, b.getText(".graph"), markup)
	}
}
