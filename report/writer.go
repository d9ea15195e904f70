// Package report describes reports as sections of blocks, and formats those, query results and plans as text.
package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// TextWriter writes human-readable text. It colors, wraps and truncates lines only on a terminal.
type TextWriter struct {
	out      io.Writer
	useColor bool
	// width is the terminal's column count, or 0 if lines are unbounded.
	width int
	// isSectionStart is true until a section's first line is written.
	isSectionStart bool
	err            error
}

// NewTextWriter returns a TextWriter that writes to out. If terminal is a terminal, it sets the line width and enables color.
func NewTextWriter(out io.Writer, terminal *os.File) *TextWriter {
	t := &TextWriter{out: out}
	if terminal != nil && term.IsTerminal(int(terminal.Fd())) {
		t.width, _, _ = term.GetSize(int(terminal.Fd()))
		t.useColor = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return t
}

// Err returns the first write error.
func (t *TextWriter) Err() error { return t.err }

// Style is a text style on a color terminal.
type Style uint8

// The styles of labels.
const (
	Bold Style = iota
	Success
	Failure
	Warning
	faint
	inserted
	deleted
)

var styles = [...]lipgloss.Style{
	Bold:     lipgloss.NewStyle().Bold(true),
	Success:  lipgloss.NewStyle().Bold(true).Foreground(lipgloss.Green),
	Failure:  lipgloss.NewStyle().Bold(true).Foreground(lipgloss.Red),
	Warning:  lipgloss.NewStyle().Bold(true).Foreground(lipgloss.Yellow),
	faint:    lipgloss.NewStyle().Faint(true),
	inserted: lipgloss.NewStyle().Foreground(lipgloss.Green),
	deleted:  lipgloss.NewStyle().Foreground(lipgloss.Red),
}

func (t *TextWriter) applyStyle(style Style, text string) string {
	if !t.useColor {
		return text
	}
	return styles[style].Render(text)
}

// writeLine writes line, which the caller has sanitized, without trailing spaces.
func (t *TextWriter) writeLine(line string) {
	t.isSectionStart = false
	if t.err == nil {
		_, t.err = io.WriteString(t.out, strings.TrimRight(line, " ")+"\n")
	}
}

// Sanitize replaces the control characters in text, except newline and tab, with U+FFFD.
func Sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// WriteBlankLine writes an empty line.
func (t *TextWriter) WriteBlankLine() { t.writeLine("") }

// WriteParagraph writes text after indent, wrapped to the terminal width.
func (t *TextWriter) WriteParagraph(indent, text string) { t.writeWrapped(indent, Sanitize(text)) }

// WriteLabeled writes the paragraph "label: text", with label in style.
func (t *TextWriter) WriteLabeled(indent string, style Style, label, text string) {
	t.writeWrapped(indent, t.applyStyle(style, Sanitize(label)+":")+" "+Sanitize(text))
}

// WriteField writes the unindented paragraph "label: text", with label in bold.
func (t *TextWriter) WriteField(label, text string) { t.WriteLabeled("", Bold, label, text) }

// WriteNotes writes each of notes as a field labeled "Note".
func (t *TextWriter) WriteNotes(notes []string) {
	for _, note := range notes {
		t.WriteField("Note", note+".")
	}
}

func (t *TextWriter) writeWrapped(indent, text string) {
	if t.width > len(indent)+20 {
		text = ansi.Wrap(text, t.width-len(indent), "")
	}
	for line := range strings.SplitSeq(text, "\n") {
		t.writeLine(indent + line)
	}
}

// WriteHeading writes an empty line and then text in bold.
func (t *TextWriter) WriteHeading(text string) {
	t.WriteBlankLine()
	t.writeLine(t.applyStyle(Bold, Sanitize(text)))
}

// truncateLine truncates line to the terminal width, if there is one.
func (t *TextWriter) truncateLine(line string) string {
	if t.width == 0 {
		return line
	}
	return ansi.Truncate(line, t.width, "…")
}

// writeTruncated writes the lines of text, truncated to the terminal width.
func (t *TextWriter) writeTruncated(text string) {
	for line := range strings.Lines(Sanitize(text)) {
		t.writeLine(t.truncateLine(strings.TrimSuffix(line, "\n")))
	}
}

// WriteVerbatim writes each line of text after indent, without wrapping or truncation, so that it can be copied.
func (t *TextWriter) WriteVerbatim(indent, text string) {
	for line := range strings.Lines(Sanitize(text)) {
		t.writeLine(indent + strings.TrimSuffix(line, "\n"))
	}
}

// FormatCount returns count followed by noun, which is pluralized unless count is 1.
func FormatCount[N int | int64](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
