package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical"
)

// FormatLocation returns "FILE:LINE" for a location in a model or a job, "view V, line N" for one in a stored view, and otherwise "line N".
func FormatLocation(l why.Location) string {
	switch view := l.StoredView; {
	case l.CallSite != nil:
		return l.String()
	case view == nil:
		return fmt.Sprint("line ", l.Line)
	case view.Model == nil:
		return fmt.Sprintf("view %s, line %d", view.Name, l.Line)
	default:
		file, line := view.Model.LocateLine(l.Line)
		return fmt.Sprintf("%s:%d", file, line)
	}
}

// locateLine returns the line number that FormatLocation shows. isCompiled is true if it is in the generated SQL of a model.
func locateLine(l why.Location) (line int32, isCompiled bool) {
	if l.StoredView == nil || l.StoredView.Model == nil {
		return l.Line, false
	}
	file, line := l.StoredView.Model.LocateLine(l.Line)
	return line, file != l.StoredView.Model.File
}

// formatShortLocation returns the line number of l, for a table that also names its stage. It is empty if l is unknown.
func formatShortLocation(l why.Location) string {
	switch line, isCompiled := locateLine(l); {
	case line == 0:
		return ""
	case isCompiled:
		return fmt.Sprint(line, " (compiled)")
	default:
		return fmt.Sprint(line)
	}
}

// maxExcerptRunes bounds a quoted line of SQL, and the description of an operator or a row.
const maxExcerptRunes = 120

func describeOperator(operator logical.Plan) string {
	return truncateText(logical.DescribeOperator(operator))
}

// truncateText returns text as one sanitized line of bounded width.
func truncateText(text string) string {
	return ansi.Truncate(strings.Map(replaceControl, text), maxExcerptRunes, "…")
}

func replaceControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// formatExcerpt returns the numbered line of l. A second line marks the span, unless it starts the line.
func formatExcerpt(l why.Location) string {
	const contextRunes = 40
	line := []rune(strings.Map(replaceControl, l.SourceLine))
	start, end := min(max(int(l.Column)-1, 0), len(line)), len(line)
	if l.EndLine == l.Line {
		end = min(max(int(l.EndColumn)-1, start), end)
	}
	before := []rune(strings.TrimLeft(string(line[:start]), " "))
	if len(before) > contextRunes && len(before)+len(line)-start > maxExcerptRunes {
		before = append([]rune("…"), before[len(before)-contextRunes:]...)
	}
	number, _ := locateLine(l)
	text := truncateText(string(before) + string(line[start:]))
	excerpt := fmt.Sprintf("%d | %s", number, text)
	if len(before) == 0 {
		return excerpt
	}
	offset := ansi.StringWidth(string(before))
	markWidth := max(min(ansi.StringWidth(string(line[start:end])), ansi.StringWidth(text)-offset), 1)
	return fmt.Sprintf("%s\n%*s | %*s%s", excerpt, len(fmt.Sprint(number)), "", offset, "", strings.Repeat("^", markWidth))
}
