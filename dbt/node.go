package dbt

import (
	"cmp"
	"encoding/json/jsontext"
	"path"
	"slices"
	"strings"
)

// Node is a model, seed, snapshot, source, test or other resource of a project.
type Node struct {
	// ID is dbt's unique_id.
	ID string
	// Name identifies the node in reports: "orders", "orders.v2", or "shop.orders" for a source or if packages share the name.
	Name string

	record            *nodeRecord
	manifest          *Manifest
	parents, children []*Node
	assertions        []assertion
}

// nodeRecord holds the keys of a node that planlab reads, in all versions of the manifest schema.
type nodeRecord struct {
	Name         string                    `json:"name"`
	ResourceType string                    `json:"resource_type"`
	Package      string                    `json:"package_name"`
	FQN          []string                  `json:"fqn"`
	File         string                    `json:"original_file_path"`
	Tags         []string                  `json:"tags"`
	Group        string                    `json:"group"`
	Access       string                    `json:"access"`
	Config       map[string]jsontext.Value `json:"config"`
	DependsOn    struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`
	// Version and LatestVersion are strings or numbers.
	Version       jsontext.Value `json:"version"`
	LatestVersion jsontext.Value `json:"latest_version"`

	Database     string `json:"database"`
	Schema       string `json:"schema"`
	Alias        string `json:"alias"`
	Identifier   string `json:"identifier"`
	SourceName   string `json:"source_name"`
	RelationName string `json:"relation_name"`
	// Deferred is the relation that references denote if the project was compiled with --defer.
	Deferred struct {
		RelationName string `json:"relation_name"`
	} `json:"defer_relation"`

	Language     string `json:"language"`
	RawCode      string `json:"raw_code"`
	CompiledCode string `json:"compiled_code"`
	// RawSQL and CompiledSQL are the names of RawCode and CompiledCode before schema version 7.
	RawSQL       string `json:"raw_sql"`
	CompiledSQL  string `json:"compiled_sql"`
	CompiledPath string `json:"compiled_path"`
	// InjectedCTEs are the ephemeral models at the start of the compiled SQL.
	InjectedCTEs []struct {
		SQL string `json:"sql"`
	} `json:"extra_ctes"`

	assertionRecord
}

// The resource types that planlab distinguishes.
const (
	modelType    = "model"
	seedType     = "seed"
	snapshotType = "snapshot"
	sourceType   = "source"
)

// IsSQL reports whether n is written in SQL, and not in Python.
func (n *Node) IsSQL() bool { return cmp.Or(n.record.Language, "sql") == "sql" }

// IsCompiled reports whether the manifest has the compiled SQL of n.
func (n *Node) IsCompiled() bool { return n.getCompiledSQL() != "" }

// GetFile returns the path of the source file of n, relative to the project's directory.
func (n *Node) GetFile() string {
	if root := n.manifest.projectName; root != "" && root != n.record.Package {
		return path.Join("dbt_packages", n.record.Package, n.getPackageFile())
	}
	return n.getPackageFile()
}

// getPackageFile returns the path of the source file of n in its package, with forward slashes even if dbt ran on Windows.
func (n *Node) getPackageFile() string { return strings.ReplaceAll(n.record.File, `\`, "/") }

func (n *Node) getCompiledSQL() string { return cmp.Or(n.record.CompiledCode, n.record.CompiledSQL) }

func (n *Node) getMaterialization() string {
	return cmp.Or(decodeOrZero[string](n.record.Config["materialized"]), "view")
}

func (n *Node) isEphemeral() bool { return n.getMaterialization() == "ephemeral" }

// isView reports whether each reference to n evaluates its SQL again.
func (n *Node) isView() bool { return n.isEphemeral() || n.getMaterialization() == "view" }

// isRebuilt reports whether n is a model whose rows are exactly the result of its SQL after each `dbt run`.
func (n *Node) isRebuilt() bool {
	rebuilt := []string{"view", "ephemeral", "table", "materialized_view", "dynamic_table", "external"}
	return n.record.ResourceType == modelType && slices.Contains(rebuilt, n.getMaterialization())
}

func (n *Node) isRelation() bool {
	return slices.Contains([]string{modelType, seedType, snapshotType, sourceType}, n.record.ResourceType)
}

// getIdentifier returns the unqualified name of the relation of n.
func (n *Node) getIdentifier() string {
	return cmp.Or(n.record.Identifier, n.record.Alias, n.record.Name)
}

func (n *Node) getVersion() string { return formatScalar(n.record.Version) }

// formatScalar returns the text of a JSON string, number or boolean, and "" for null or an absent value.
func formatScalar(raw jsontext.Value) string {
	if kind := raw.Kind(); kind == '"' || kind == 'n' {
		return decodeOrZero[string](raw)
	}
	return string(raw)
}

// formatLabel returns the resource type and the name of n, such as "seed countries".
func (n *Node) formatLabel() string { return n.record.ResourceType + " " + n.Name }

// listInputs returns the nodes that the compiled SQL of n may name: its parents, and the inputs of those that are ephemeral.
func (n *Node) listInputs() []*Node {
	inputs := slices.Clone(n.parents)
	for i := 0; i < len(inputs); i++ {
		if !inputs[i].isEphemeral() {
			continue
		}
		for _, parent := range inputs[i].parents {
			if !slices.Contains(inputs, parent) {
				inputs = append(inputs, parent)
			}
		}
	}
	return inputs
}
