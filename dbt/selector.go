package dbt

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type nodeSet map[*Node]bool

// Select returns the models and snapshots that match one of include and none of exclude, each after its ancestors. Both are in
// dbt's selection syntax, and an empty include matches every node. It is an error if a term of include matches no node.
func (m *Manifest) Select(include, exclude []string) ([]*Node, error) {
	included, err := m.evaluateUnion(include, true)
	if err != nil {
		return nil, err
	}
	excluded, err := m.evaluateUnion(exclude, false)
	if err != nil {
		return nil, err
	}
	var selected []*Node
	for _, node := range m.nodes {
		hasQuery := node.record.ResourceType == modelType || node.record.ResourceType == snapshotType
		if hasQuery && (len(include) == 0 || included[node]) && !excluded[node] {
			selected = append(selected, node)
		}
	}
	switch {
	case selected == nil && len(include)+len(exclude) == 0:
		return nil, fmt.Errorf("%s has no model", m.Path)
	case selected == nil:
		return nil, errors.New("the selection contains no model")
	case !slices.ContainsFunc(selected, (*Node).IsCompiled):
		return nil, fmt.Errorf("%s has no compiled SQL for %s; run `dbt compile`", m.Path, formatNames(selected))
	}
	return selected, nil
}

// formatNames returns the first few names of nodes.
func formatNames(nodes []*Node) string {
	const maxNames = 3
	var names []string
	for _, node := range nodes[:min(len(nodes), maxNames)] {
		names = append(names, node.Name)
	}
	if len(nodes) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(nodes)-maxNames)
	}
	return strings.Join(names, ", ")
}

// evaluateUnion returns the nodes that match any space-separated part of selectors, which is a comma-separated intersection.
func (m *Manifest) evaluateUnion(selectors []string, requireMatch bool) (nodeSet, error) {
	union := nodeSet{}
	for part := range strings.FieldsSeq(strings.Join(selectors, " ")) {
		var intersection nodeSet
		for term := range strings.SplitSeq(part, ",") {
			matches, err := m.evaluateTerm(term, requireMatch)
			if err != nil {
				return nil, fmt.Errorf("selector %q: %w", term, err)
			}
			if intersection == nil {
				intersection = matches
			}
			maps.DeleteFunc(intersection, func(node *Node, _ bool) bool { return !matches[node] })
		}
		maps.Copy(union, intersection)
	}
	return union, nil
}

// termPattern captures "@", the ancestor operator, the method, its argument and the descendant operator. It matches any line.
var termPattern = regexp.MustCompile(`^(@?)(\d*\+)?(?:([\w.]+):)?(.*?)(\+\d*)?$`)

func (m *Manifest) evaluateTerm(term string, requireMatch bool) (nodeSet, error) {
	parts := termPattern.FindStringSubmatch(term)
	isAt, ancestors, descendants := parts[1] != "", parts[2], parts[5]
	matches, err := m.newPredicate(parts[3], parts[4])
	if err != nil {
		return nil, err
	}
	roots := nodeSet{}
	for _, node := range m.nodes {
		if matches(node) {
			roots[node] = true
		}
	}
	switch {
	case len(roots) == 0 && requireMatch && slices.ContainsFunc(m.disabled, matches):
		return nil, errors.New("it matches only disabled nodes")
	case len(roots) == 0 && requireMatch:
		return nil, errors.New("it matches no node" + m.formatSimilarModels(parts[4]))
	case isAt:
		return traverseGraph(traverseGraph(roots, math.MaxInt, getChildren), math.MaxInt, getParents), nil
	}
	selected := traverseGraph(roots, parseDepth(ancestors), getParents)
	maps.Copy(selected, traverseGraph(roots, parseDepth(descendants), getChildren))
	return selected, nil
}

// formatSimilarModels returns a clause that lists the models whose name or alias contains text, or "" if there is none.
func (m *Manifest) formatSimilarModels(text string) string {
	similar := slices.DeleteFunc(slices.Clone(m.nodes), func(n *Node) bool {
		return n.record.ResourceType != modelType || !strings.Contains(strings.ToLower(n.Name+" "+n.record.Alias), strings.ToLower(text))
	})
	if len(similar) == 0 {
		return ""
	}
	return "; similar models are " + formatNames(similar)
}

func getParents(n *Node) []*Node  { return n.parents }
func getChildren(n *Node) []*Node { return n.children }

// parseDepth returns the number of edges that a graph operator, such as "", "+" or "2+", traverses.
func parseDepth(operator string) int {
	depth, err := strconv.Atoi(strings.Trim(operator, "+"))
	if err != nil && operator != "" {
		return math.MaxInt
	}
	return depth
}

// traverseGraph returns roots and the nodes within maxDepth edges of them.
func traverseGraph(roots nodeSet, maxDepth int, getNeighbors func(*Node) []*Node) nodeSet {
	reached, frontier := maps.Clone(roots), slices.Collect(maps.Keys(roots))
	for depth := 0; depth < maxDepth && len(frontier) > 0; depth++ {
		var next []*Node
		for _, node := range frontier {
			for _, neighbor := range getNeighbors(node) {
				if !reached[neighbor] {
					reached[neighbor], next = true, append(next, neighbor)
				}
			}
		}
		frontier = next
	}
	return reached
}

// newPredicate returns the test of a selector method with its argument. An empty method is inferred as dbt does.
func (m *Manifest) newPredicate(method, argument string) (func(*Node) bool, error) {
	if argument == "" {
		return nil, errors.New("expected a name, a path or METHOD:VALUE")
	}
	if _, err := path.Match(argument, ""); err != nil {
		return nil, err
	}
	matches := func(text string) bool { return matchPattern(argument, text) }
	if key, isConfig := strings.CutPrefix(method, "config."); isConfig {
		return func(n *Node) bool { return slices.ContainsFunc(n.listConfigValues(key), matches) }, nil
	}
	switch cmp.Or(method, inferMethod(argument)) {
	case "fqn":
		return func(n *Node) bool { return n.ID == argument || n.matchesFQN(argument) }, nil
	case "tag":
		return func(n *Node) bool { return slices.ContainsFunc(n.record.Tags, matches) }, nil
	case "path":
		return func(n *Node) bool { return n.matchesPath(argument) }, nil
	case "file":
		return func(n *Node) bool {
			name := path.Base(n.getPackageFile())
			return matches(name) || matches(strings.TrimSuffix(name, path.Ext(name)))
		}, nil
	case "package":
		return func(n *Node) bool {
			return matches(n.record.Package) || argument == "this" && n.record.Package == m.projectName
		}, nil
	case "source":
		return func(n *Node) bool { return n.matchesSource(argument) }, nil
	case "exposure":
		return func(n *Node) bool {
			return n.record.ResourceType == "exposure" && (matches(n.record.Name) || matches(n.record.Package+"."+n.record.Name))
		}, nil
	case "resource_type":
		return func(n *Node) bool { return n.record.ResourceType == argument }, nil
	case "group":
		return func(n *Node) bool { return n.record.Group != "" && matches(n.record.Group) }, nil
	case "access":
		return func(n *Node) bool { return n.record.Access == argument }, nil
	case "version":
		return func(n *Node) bool { return n.classifyVersion() == argument }, nil
	default:
		return nil, fmt.Errorf("method %s is not supported; pass the names that `dbt ls --output name` prints for it", method)
	}
}

func inferMethod(argument string) string {
	switch {
	case strings.ContainsAny(argument, `/\`):
		return "path"
	case slices.Contains([]string{".sql", ".py", ".csv"}, strings.ToLower(path.Ext(argument))):
		return "file"
	default:
		return "fqn"
	}
}

// matchPattern reports whether text matches the shell pattern.
func matchPattern(pattern, text string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), text) // newPredicate has validated pattern
	return matched
}

// matchesFQN reports whether selector is the name of n, or a prefix of its dotted path with or without the package.
func (n *Node) matchesFQN(selector string) bool {
	r := n.record
	if !n.isRelation() || r.ResourceType == sourceType {
		return false
	}
	names := []string{r.Name, r.Package + "." + r.Name, n.Name}
	if version := n.getVersion(); version != "" {
		names = append(names, r.Name+".v"+version, r.Name+"_v"+version)
	}
	fqn := strings.Join(r.FQN, ".")
	_, unqualified, _ := strings.Cut(fqn, ".")
	return slices.Contains(names, selector) || matchPattern(selector, r.Name) || slices.ContainsFunc([]string{fqn, unqualified}, func(name string) bool {
		return strings.HasPrefix(name, selector+".") || matchPattern(selector, name)
	})
}

// matchesPath reports whether pattern matches the file of n or a directory that contains it.
func (n *Node) matchesPath(pattern string) bool {
	pattern = path.Clean(strings.ReplaceAll(pattern, `\`, "/"))
	for file := n.getPackageFile(); file != path.Dir(file); file = path.Dir(file) {
		if matchPattern(pattern, file) {
			return true
		}
	}
	return n.manifest != nil && pattern == n.GetFile()
}

// matchesSource reports whether n is a source that pattern matches as SOURCE, SOURCE.TABLE or PACKAGE.SOURCE.TABLE.
func (n *Node) matchesSource(pattern string) bool {
	r := n.record
	names := []string{r.SourceName, r.SourceName + "." + r.Name, r.Package + "." + r.SourceName + "." + r.Name}
	return r.ResourceType == sourceType && matchPattern(pattern, names[min(strings.Count(pattern, "."), 2)])
}

// listConfigValues returns the value of the dotted key in the configuration of n, or its elements if it is a list.
func (n *Node) listConfigValues(key string) (values []string) {
	object, raw := n.record.Config, jsontext.Value(nil)
	for part := range strings.SplitSeq(key, ".") {
		raw = object[part]
		object = decodeOrZero[map[string]jsontext.Value](raw)
	}
	for _, element := range append(decodeOrZero[[]jsontext.Value](raw), raw) {
		if text := formatScalar(element); text != "" {
			values = append(values, text)
		}
	}
	return values
}

// classifyVersion returns the argument of the method "version" that selects n.
func (n *Node) classifyVersion() string {
	version, latest := n.getVersion(), formatScalar(n.record.LatestVersion)
	if version == "" {
		return "none"
	}
	order := strings.Compare(version, latest)
	number, err := strconv.ParseFloat(version, 64)
	latestNumber, latestErr := strconv.ParseFloat(latest, 64)
	if err == nil && latestErr == nil {
		order = cmp.Compare(number, latestNumber)
	}
	return []string{"old", "latest", "prerelease"}[order+1]
}
