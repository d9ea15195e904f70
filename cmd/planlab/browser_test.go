package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/planlab/planlab/plantest"
)

// The viewport sizes of the browser tests, in pixels.
const (
	narrowWidth    = 380
	wideWidth      = 1280
	viewportHeight = 960
)

// browser is a Chromium tab, which fails t on any error.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	skipIfShort(t)
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip(err)
	}
	// The default options include --disable-background-networking, --disable-sync and --no-first-run.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopBrowser() })
	b := &browser{t, ctx}
	b.runActions()
	return b
}

// runSubtest runs test as a subtest that uses b's tab.
func (b *browser) runSubtest(name string, test func(*browser)) {
	b.t.Run(name, func(t *testing.T) { test(&browser{t, b.ctx}) })
}

// writeReport runs a command with --format html, and returns the URL of its page.
func (b *browser) writeReport(args ...string) string {
	command := exec.Command("planlab", append(args, "--format", "html")...)
	command.Dir = "../.."
	page, _ := command.Output() // the verdicts other than same have a nonzero exit status
	return "file://" + plantest.WriteTempFile(b.t, "report.html", string(page))
}

func (b *browser) openPage(url string, width int64) {
	b.t.Helper()
	b.runActions(chromedp.EmulateViewport(width, viewportHeight), chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// openReport opens the page of a command in a wide viewport.
func (b *browser) openReport(args ...string) { b.openPage(b.writeReport(args...), wideWidth) }

// runAtBothWidths runs test on the page at url in a narrow and in a wide viewport.
func (b *browser) runAtBothWidths(url string, test func(*browser)) {
	for _, width := range []int64{narrowWidth, wideWidth} {
		b.runSubtest(fmt.Sprint(width, "px"), func(b *browser) {
			b.openPage(url, width)
			test(b)
			b.assertScript("document.documentElement.scrollWidth <= innerWidth", "true")
		})
	}
}

func (b *browser) runActions(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// evaluateScript returns the value of a JavaScript expression as a string.
func (b *browser) evaluateScript(expression string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return result
}

func (b *browser) assertScript(expression, expected string) {
	b.t.Helper()
	if actual := b.evaluateScript(expression); actual != expected {
		b.t.Errorf("%s is %q, expected %q", expression, actual, expected)
	}
}

// getText returns the rendered text of the elements that match selector, separated by "|".
func (b *browser) getText(selector string) string {
	b.t.Helper()
	return b.evaluateScript(fmt.Sprintf("findElements(document, %q).map(e => e.innerText).join('|')", selector))
}

func (b *browser) assertText(selector, expected string) {
	b.t.Helper()
	if actual := b.getText(selector); actual != expected {
		b.t.Errorf("the text of %s is %q, expected %q", selector, actual, expected)
	}
}

// scrollToElement scrolls to the first element that matches selector and contains text, and returns its center.
func (b *browser) scrollToElement(selector, text string) (x, y float64) {
	b.t.Helper()
	center := b.evaluateScript(fmt.Sprintf(`(() => {
		const element = findElements(document, %q).find(e => e.textContent.includes(%q));
		element.scrollIntoView({block: "nearest", inline: "nearest"});
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2].join(" ");
	})()`, selector, text))
	plantest.Must(fmt.Sscan(center, &x, &y))
	return x, y
}

// clickElement clicks the first element that matches selector and contains text.
func (b *browser) clickElement(selector, text string) {
	b.t.Helper()
	b.runActions(chromedp.MouseClickXY(b.scrollToElement(selector, text)))
}

// assertCountsUnclipped fails unless the page has row counts, and both ends of each are visible with its graph scrolled to the left.
func (b *browser) assertCountsUnclipped() {
	b.t.Helper()
	b.assertScript(`(() => {
		const counts = findElements(document, ".counts").filter(e => e.textContent && e.checkVisibility());
		const isClipped = (element) => {
			element.scrollIntoView({block: "center"});
			element.closest(".scroll").scrollLeft = 0;
			const range = document.createRange();
			range.selectNodeContents(element);
			const box = range.getBoundingClientRect();
			return [box.left + 1, box.right - 1].some(x => !element.contains(document.elementFromPoint(x, box.y + box.height / 2)));
		};
		return counts.length ? counts.filter(isClipped).map(e => e.parentElement.textContent) : "no counts";
	})()`, "")
}

// assertMarksInView fails unless planCount plans have a marked operator whose warning needs no scrolling inside the plan.
func (b *browser) assertMarksInView(planCount int) {
	b.t.Helper()
	b.assertScript(`findElements(document, ".operator.marked .warning").filter(warning => {
		const box = warning.getBoundingClientRect(), frame = warning.closest(".scroll").getBoundingClientRect();
		const counts = warning.closest(".line").querySelector(".counts").getBoundingClientRect();
		return box.top >= frame.top && box.bottom <= frame.bottom && box.left >= frame.left && box.right <= counts.left + 1 && box.width > 60;
	}).length`, fmt.Sprint(planCount))
}
