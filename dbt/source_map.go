package dbt

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/planlab/planlab/logical"
)

// findProjectFile returns the path of the source file of n, or "" if it is not available.
func (n *Node) findProjectFile() string {
	directory := n.manifest.projectDirectory
	if file := filepath.Join(directory, n.GetFile()); directory != "" && filepath.IsLocal(n.GetFile()) && isFile(file) {
		return file
	}
	return ""
}

// buildDefinition returns the compiled SQL of n with its source map. isEdited is true if its file changed after compilation.
func (n *Node) buildDefinition() (definition *logical.StoredView, isEdited bool) {
	compiled := n.getCompiledSQL()
	model := &logical.Model{Name: n.Name, File: n.GetFile(), CompiledFile: strings.ReplaceAll(n.record.CompiledPath, `\`, "/")}
	model.CompiledFile = cmp.Or(model.CompiledFile, path.Join("target/compiled", n.record.Package, n.getPackageFile()))
	template := strings.ReplaceAll(cmp.Or(n.record.RawCode, n.record.RawSQL), "\r\n", "\n")
	// The manifest omits the file's leading blank lines, and whatever surrounds a snapshot block.
	if data, err := os.ReadFile(n.findProjectFile()); err == nil && path.Ext(model.File) == ".sql" {
		before, after, found := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), template)
		isEdited = !found || n.record.ResourceType == modelType && strings.Trim(before+after, " \t\n\uFEFF") != ""
		template = strings.Repeat("\n", strings.Count(before, "\n")) + template
	}
	if !isEdited {
		model.SourceLines = mapSourceLines(template, compiled, n.countInjectedLines())
	}
	return &logical.StoredView{Name: n.Name, Definition: compiled, Model: model}, isEdited
}

// countInjectedLines returns the number of complete lines that ephemeral models occupy at the start of the compiled SQL of n.
func (n *Node) countInjectedLines() int {
	compiled, end := n.getCompiledSQL(), 0
	for _, cte := range n.record.InjectedCTEs {
		if start := strings.Index(compiled, cte.SQL); start >= 0 {
			end = max(end, start+len(cte.SQL))
		}
	}
	return strings.Count(compiled[:end], "\n")
}

// linePattern is the literal text of a template's line, before its first Jinja tag and after its last.
type linePattern struct {
	prefix, suffix string
	hasTag         bool
}

func newLinePattern(line string) linePattern {
	start, end := len(line), 0
	for _, tag := range [][2]string{{"{{", "}}"}, {"{%", "%}"}, {"{#", "#}"}} {
		if i := strings.Index(line, tag[0]); i >= 0 {
			start = min(start, i)
		}
		if i := strings.LastIndex(line, tag[1]); i >= 0 {
			end = max(end, i+len(tag[1]))
		}
	}
	pattern := linePattern{prefix: strings.TrimSpace(line[:start]), hasTag: start < len(line)}
	if pattern.hasTag && end > start {
		pattern.suffix = strings.TrimSpace(line[end:])
	}
	return pattern
}

// scoreLine returns the length of the literal text of p if line could have been generated from p, and otherwise 0.
func (p linePattern) scoreLine(line string) int32 {
	rest, hasPrefix := strings.CutPrefix(line, p.prefix)
	if !hasPrefix || !strings.HasSuffix(rest, p.suffix) || !p.hasTag && rest != "" {
		return 0
	}
	return int32(len(p.prefix) + len(p.suffix))
}

// maxAlignmentCells bounds the size of the table that aligns a template with its compiled SQL.
const maxAlignmentCells = 1 << 22

// mapSourceLines returns logical.Model.SourceLines: the alignment of lines that has the most literal text in common. The first
// skippedLineCount lines of compiled come from other files. It returns nil if the texts are too long.
func mapSourceLines(template, compiled string, skippedLineCount int) []int32 {
	var patterns []linePattern
	for line := range strings.Lines(template) {
		patterns = append(patterns, newLinePattern(line))
	}
	lines, stride := strings.Split(compiled, "\n"), len(patterns)+1
	if len(lines)*stride > maxAlignmentCells {
		return nil
	}
	// scores[i*stride+j] is the best total score of lines[i:] with patterns[j:].
	scores := make([]int32, (len(lines)+1)*stride)
	for i := len(lines) - 1; i >= skippedLineCount; i-- {
		lines[i] = strings.TrimSpace(lines[i])
		for j := len(patterns) - 1; j >= 0; j-- {
			cell := i*stride + j
			scores[cell] = max(scores[cell+1], scores[cell+stride], scores[cell+stride+1]+patterns[j].scoreLine(lines[i]))
		}
	}
	sourceLines := make([]int32, len(lines))
	for i, j := skippedLineCount, 0; i < len(lines) && j < len(patterns); {
		switch cell, score := i*stride+j, patterns[j].scoreLine(lines[i]); {
		case score > 0 && scores[cell] == scores[cell+stride+1]+score:
			sourceLines[i] = int32(j + 1)
			i, j = i+1, j+1
		case scores[cell] == scores[cell+stride]:
			i++
		default:
			j++
		}
	}
	return sourceLines
}
