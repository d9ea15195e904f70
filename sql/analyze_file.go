package sql

import (
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql/ast"
)

// formatFileTableName returns the name under which an engine stores the rows of the file at filePath.
func formatFileTableName(filePath string) string {
	return fmt.Sprintf("file_%08x", crc32.ChecksumIEEE([]byte(filePath)))
}

// getFileAlias returns the alias of t, which defaults to the file's name without its extension.
func getFileAlias(t *ast.FileTable) ast.Alias {
	if t.Alias.Name != "" {
		return t.Alias
	}
	name, _, _ := strings.Cut(path.Base(t.Path), ".")
	return ast.Alias{Name: name}
}

func (f *fromAnalyzer) analyzeFileTable(t *ast.FileTable) (logical.Plan, []binding) {
	session, name := f.session, formatFileTableName(t.Path)
	if session.OpenFile == nil {
		f.failf(t.Pos, "cannot read the file %s: this command reads no table files", t.Path)
	}
	if session.findEntry(name) == nil {
		session.Attach(name, session.OpenFile(t.Path))
	}
	alias := getFileAlias(t)
	return f.applyAlias(f.newScan(f.openTable(session.findEntry(name), t.Pos), t.Pos, alias.Name), t.Pos, alias)
}

// replaceFileReferences returns text, the source of query, with each file reference replaced by the name of its table.
// An engine thus reads the same rows as the naive path, even if it runs on another machine.
func (a *analyzer) replaceFileReferences(query *ast.Query, text string) string {
	if a.session.OpenFile == nil || !strings.Contains(strings.ToLower(text), "parquet") {
		return text
	}
	references := map[ast.Pos]*ast.FileTable{}
	for node := range ast.Walk(query) {
		if t, ok := node.(*ast.FileTable); ok {
			references[t.Pos] = t
		}
	}
	var result strings.Builder
	var offset ast.Pos
	for _, pos := range slices.Sorted(maps.Keys(references)) {
		t := references[pos]
		result.WriteString(text[offset:pos-query.Pos] + formatFileTableName(t.Path))
		if name := getFileAlias(t).Name; t.Alias.Name == "" && name != "" {
			result.WriteString(" AS " + a.QuoteName(name))
		}
		offset = t.End - query.Pos
	}
	return result.String() + text[offset:]
}
