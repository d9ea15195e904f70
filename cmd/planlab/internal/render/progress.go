package render

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/planlab/planlab/report"
)

// Progress is a status line on standard error. It is displayed only on a terminal, and only after a delay.
type Progress struct {
	mutex sync.Mutex
	text  string
	stop  chan struct{}
	done  sync.WaitGroup
	// loggedAt is the time of the last line that Log wrote, initially the start time. It is zero on a terminal.
	loggedAt time.Time
}

// NewProgress starts a status line that displays text. The caller must call Close before it writes other output.
func NewProgress(text string) *Progress {
	p := &Progress{text: text, stop: make(chan struct{})}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		p.done.Go(p.runRedrawLoop)
	} else {
		p.loggedAt = time.Now()
	}
	return p
}

func (p *Progress) runRedrawLoop() {
	const delay, interval = 700 * time.Millisecond, 120 * time.Millisecond
	var bar *progressbar.ProgressBar
	for wait := delay; ; wait = interval {
		select {
		case <-p.stop:
			if bar != nil {
				_ = bar.Clear() // the status line is best effort
			}
			return
		case <-time.After(wait):
		}
		if bar == nil {
			bar = progressbar.NewOptions(-1, progressbar.OptionSetWriter(os.Stderr),
				progressbar.OptionSpinnerType(9), progressbar.OptionSetSpinnerChangeInterval(0))
		}
		width, _, _ := term.GetSize(int(os.Stderr.Fd()))
		p.mutex.Lock()
		bar.Describe(ansi.Truncate(report.Sanitize(p.text), max(width-16, 20), "…"))
		p.mutex.Unlock()
	}
}

// SetText replaces the status line with text.
func (p *Progress) SetText(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.text = text
}

// Log calls SetText. If standard error is not a terminal, it also writes text there, at most once every 10 seconds.
func (p *Progress) Log(text string) {
	p.SetText(text)
	if !p.loggedAt.IsZero() && time.Since(p.loggedAt) >= 10*time.Second {
		p.loggedAt = time.Now()
		fmt.Fprintln(os.Stderr, "planlab:", report.Sanitize(text))
	}
}

// Close clears the status line.
func (p *Progress) Close() {
	close(p.stop)
	p.done.Wait()
}
