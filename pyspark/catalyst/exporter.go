package catalyst

import (
	"embed"
	"io/fs"
	"strings"
)

// ExporterClass is the public class of ExporterSource. See exporter/Exporter.java for its methods.
const ExporterClass = "planlab.Exporter"

//go:embed exporter/*.java
var exporterFiles embed.FS

// ExporterSource is the Java source of the exporter as one compilation unit, which Spark's bundled Janino can compile.
var ExporterSource = joinExporterFiles()

// joinExporterFiles concatenates exporterFiles, with their package and import declarations moved to the start.
func joinExporterFiles() string {
	var header, body strings.Builder
	seen := map[string]bool{}
	paths, _ := fs.Glob(exporterFiles, "exporter/*") // embedded files are always readable
	for _, path := range paths {
		source, _ := exporterFiles.ReadFile(path)
		for line := range strings.Lines(string(source)) {
			switch {
			case !strings.HasPrefix(line, "package ") && !strings.HasPrefix(line, "import "):
				body.WriteString(line)
			case !seen[line]:
				seen[line] = true
				header.WriteString(line)
			}
		}
	}
	return header.String() + body.String()
}
