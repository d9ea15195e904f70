// Package dbt reads the manifest of a dbt project, selects its models, and analyzes their compiled SQL.
//
// It never runs dbt, and sends no statement to an engine except to read.
package dbt

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Manifest is the dependency graph of a dbt project, as in target/manifest.json.
type Manifest struct {
	// Path is the path of the manifest file.
	Path string
	// Adapter is the name of the dbt adapter that compiled the SQL, such as "postgres".
	Adapter string

	projectName string
	// projectDirectory contains dbt_project.yml. It is empty if the manifest is not inside its project.
	projectDirectory string
	// nodes holds the enabled nodes and the sources, each after its parents.
	nodes    []*Node
	disabled []*Node
}

type manifestFile struct {
	Metadata struct {
		SchemaVersion string `json:"dbt_schema_version"`
		ProjectName   string `json:"project_name"`
		Adapter       string `json:"adapter_type"`
	} `json:"metadata"`
	Nodes     map[string]*nodeRecord `json:"nodes"`
	Sources   map[string]*nodeRecord `json:"sources"`
	Exposures map[string]*nodeRecord `json:"exposures"`
	// Disabled is a list of nodes up to schema version 3, and then a map of lists.
	Disabled jsontext.Value `json:"disabled"`
}

var decodeOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Load reads the manifest at path, which may also be the project's directory or its target directory.
func Load(path string) (*Manifest, error) {
	for _, relative := range []string{"manifest.json", "target/manifest.json"} {
		if candidate := filepath.Join(path, relative); isFile(candidate) {
			path = candidate
			break
		}
	}
	if !isFile(path) {
		return nil, fmt.Errorf("there is no dbt manifest at %s; run `dbt compile` to write target/manifest.json", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file manifestFile
	err = json.Unmarshal(data, &file, decodeOptions)
	switch version := file.Metadata.SchemaVersion; {
	case version != "" && !strings.Contains(version, "/manifest/"):
		return nil, fmt.Errorf("%s is not a dbt manifest: its schema is %s; pass target/manifest.json", path, version)
	case err != nil:
		return nil, fmt.Errorf("%s is not a valid dbt manifest: %w", path, err)
	case file.Nodes == nil:
		return nil, fmt.Errorf(`%s is not a dbt manifest: it has no "nodes" key`, path)
	}
	m := &Manifest{Path: path, Adapter: file.Metadata.Adapter, projectName: file.Metadata.ProjectName, disabled: decodeDisabled(file.Disabled)}
	if parent := filepath.Join(filepath.Dir(path), ".."); isFile(filepath.Join(parent, "dbt_project.yml")) {
		m.projectDirectory = parent
	}
	if err := m.buildGraph(file.Nodes, file.Sources, file.Exposures); err != nil {
		return nil, fmt.Errorf("%s is not a valid dbt manifest: %w", path, err)
	}
	m.assignNames()
	m.collectAssertions()
	return m, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// decodeDisabled returns the disabled nodes. They only improve a message, so malformed ones are omitted.
func decodeDisabled(raw jsontext.Value) (nodes []*Node) {
	records := decodeOrZero[[]*nodeRecord](raw)
	for _, list := range decodeOrZero[map[string][]*nodeRecord](raw) {
		records = append(records, list...)
	}
	for _, record := range records {
		if record != nil {
			nodes = append(nodes, &Node{record: record})
		}
	}
	return nodes
}

// decodeOrZero returns raw as a T, or the zero value if it is absent or has another type.
func decodeOrZero[T any](raw jsontext.Value) T {
	var decoded, zero T
	if json.Unmarshal(raw, &decoded, decodeOptions) != nil {
		return zero
	}
	return decoded
}

// buildGraph links the enabled records of sections, and sets m.nodes to them in dependency order.
func (m *Manifest) buildGraph(sections ...map[string]*nodeRecord) error {
	byID := map[string]*Node{}
	for _, section := range sections {
		for id, record := range section {
			switch node := (&Node{ID: id, record: record, manifest: m}); {
			case record == nil:
				return errors.New("node " + id + " is null")
			case string(record.Config["enabled"]) == "false":
				m.disabled = append(m.disabled, node)
			default:
				byID[id] = node
			}
		}
	}
	isComplete := map[*Node]bool{} // false while the node's ancestors are visited
	var visit func(*Node) error
	visit = func(node *Node) error {
		if complete, visited := isComplete[node]; visited {
			if !complete {
				return errors.New("node " + node.ID + " depends on itself")
			}
			return nil
		}
		isComplete[node] = false
		for _, id := range node.record.DependsOn.Nodes {
			parent := byID[id]
			if parent == nil || slices.Contains(node.parents, parent) {
				continue
			}
			if err := visit(parent); err != nil {
				return err
			}
			node.parents, parent.children = append(node.parents, parent), append(parent.children, node)
		}
		isComplete[node] = true
		m.nodes = append(m.nodes, node)
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if err := visit(byID[id]); err != nil {
			return err
		}
	}
	return nil
}

// assignNames sets the Name of each node, qualified by its package if another relation has the same name.
func (m *Manifest) assignNames() {
	counts := map[string]int{}
	for _, node := range m.nodes {
		node.Name = node.record.Name
		if node.record.SourceName != "" {
			node.Name = node.record.SourceName + "." + node.Name
		}
		if version := node.getVersion(); version != "" {
			node.Name += ".v" + version
		}
		if node.isRelation() {
			counts[node.Name]++
		}
	}
	for _, node := range m.nodes {
		if counts[node.Name] > 1 {
			node.Name = node.record.Package + "." + node.Name
		}
	}
}

// adapterDialects maps the adapters whose name is not that of their dialect.
var adapterDialects = map[string]string{
	"databricks": "spark", "glue": "spark", "fabricspark": "spark", "mariadb": "mysql", "mysql5": "mysql", "tidb": "mysql",
	"alloydb": "postgres", "timescaledb": "postgres",
}

// GetDialectName returns the name of the dialect of m.Adapter. It is m.Adapter itself if planlab has no such dialect.
func (m *Manifest) GetDialectName() string { return cmp.Or(adapterDialects[m.Adapter], m.Adapter) }
