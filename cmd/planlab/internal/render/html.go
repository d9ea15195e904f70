package render

import (
	"embed"
	"html/template"
	"io"
)

// pageFiles holds the page template, and the style sheets and scripts that it inlines.
//
//go:embed page.html *.css *.js
var pageFiles embed.FS

func (p *Page) writeHTML(w io.Writer) error {
	page := template.Must(template.New("page.html").Funcs(template.FuncMap{
		"readStyle": readPageFile[template.CSS], "readScript": readPageFile[template.JS],
	}).ParseFS(pageFiles, "page.html"))
	return page.Execute(w, newDocumentView(p))
}

// readPageFile returns the embedded file name as trusted content.
func readPageFile[Content template.CSS | template.JS](name string) (Content, error) {
	content, err := pageFiles.ReadFile(name)
	return Content(content), err
}
