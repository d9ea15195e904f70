package dbt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/planlab/planlab/plantest"
)

func TestMapSourceLines(t *testing.T) {
	template := `{{ config(
  materialized='table') }}
select
  {{ list_columns() }}
from {{ ref('a') }} as a
{% if false %}
join b
  on a.x = b.x
{% else %}
join c
  on a.x = b.x
{% endif %}`
	compiled := "with injected as (\nselect\n1) \nselect\n  x,\n  y\nfrom db.a as a\n\njoin c\n  on a.x = b.x"
	plantest.AssertEqual(t, mapSourceLines(template, compiled, 2), []int32{0, 0, 0, 3, 0, 0, 5, 0, 10, 11})
}

func TestDefinitionFollowsProjectFile(t *testing.T) {
	p := project{}
	p.addModel("one", "table", "select\n1")
	node := findNode(t, p.load(t), "one")
	node.manifest.projectDirectory = t.TempDir()
	path := filepath.Join(node.manifest.projectDirectory, "models/one.sql")
	plantest.AssertEqual(t, os.Mkdir(filepath.Dir(path), 0o755), nil)
	for _, c := range []struct {
		text, expectedFile string
		expectedLine       int32
		isEdited           bool
	}{
		{"\r\n\r\nselect\r\n1\r\n", "models/one.sql", 4, false},
		{"select\n2", "target/compiled/shop/models/one.sql", 2, true},
		{"select\n1\nwhere false", "target/compiled/shop/models/one.sql", 2, true},
	} {
		plantest.AssertEqual(t, os.WriteFile(path, []byte(c.text), 0o644), nil)
		definition, isEdited := node.buildDefinition()
		file, line := definition.Model.LocateLine(2)
		plantest.AssertEqual(t, []any{file, line, isEdited}, []any{c.expectedFile, c.expectedLine, c.isEdited})
	}
}
