package dbt

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/planlab/planlab/plantest"
)

// object is a JSON object of a test's manifest.
type object = map[string]any

// project maps the unique ID of each node and source to its record.
type project map[string]object

var refCall = regexp.MustCompile(`\{\{ ref\('([\w.]+)'\) \}\}`)

func formatRelation(id string) string { return `main."` + id[strings.LastIndex(id, ".")+1:] + `"` }

// add adds the node id, as "TYPE.PACKAGE.NAME", in directory. keys override the defaults of its record.
func (p project) add(id, directory string, keys object) {
	parts := strings.Split(id, ".")
	name := parts[len(parts)-1]
	p[id] = object{
		"name": name, "resource_type": parts[0], "package_name": parts[1], "schema": "main", "alias": name, "relation_name": formatRelation(id),
		"original_file_path": path.Join("models", directory, name+".sql"), "fqn": strings.Split(path.Join(parts[1], directory, name), "/"),
	}
	if parts[0] == sourceType {
		p[id]["source_name"] = parts[2]
	}
	maps.Copy(p[id], keys)
}

// addModel adds a compiled model of the package shop. The argument of each ref in template is a unique ID.
func (p project) addModel(name, materialization, template string) {
	var parents []string
	var ctes []object
	compiled := refCall.ReplaceAllStringFunc(template, func(call string) string {
		id := refCall.FindStringSubmatch(call)[1]
		parents = append(parents, id)
		if config, _ := p[id]["config"].(object); config["materialized"] == "ephemeral" {
			ctes = append(ctes, object{"sql": fmt.Sprintf(" __dbt__cte__%s as (\n%s\n)", p[id]["name"], p[id]["compiled_code"])})
			return fmt.Sprint("__dbt__cte__", p[id]["name"])
		}
		return formatRelation(id)
	})
	if ctes != nil {
		compiled = fmt.Sprint("with", ctes[0]["sql"], " ", compiled)
	}
	p.add("model.shop."+name, "", object{
		"config": object{"materialized": materialization}, "depends_on": object{"nodes": parents}, "extra_ctes": ctes,
		"raw_code": template, "compiled_code": strings.ReplaceAll(compiled, "{{ this }}", formatRelation(name)),
	})
}

// load writes the manifest of p to a temporary file, and loads it.
func (p project) load(t *testing.T) *Manifest {
	t.Helper()
	metadata := object{"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "shop", "adapter_type": "sqlite"}
	text := plantest.Must(json.Marshal(object{"metadata": metadata, "nodes": p}))
	return plantest.Must(Load(plantest.WriteTempFile(t, "manifest.json", string(text))))
}

func findNode(t *testing.T, m *Manifest, name string) *Node {
	t.Helper()
	for _, node := range m.nodes {
		if node.Name == name {
			return node
		}
	}
	t.Fatalf("no node is named %s", name)
	return nil
}
