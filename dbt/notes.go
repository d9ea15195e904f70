package dbt

import "slices"

// Notes state where an analysis departs from what a reader of the model would assume. The zero value is empty.
type Notes struct{ entries []noteEntry }

// noteEntry is a statement, and the nodes that it applies to if it ends with a list.
type noteEntry struct {
	text  string
	nodes []*Node
}

// add adds the note text, or adds nodes to its list if it is present.
func (n *Notes) add(text string, nodes ...*Node) {
	i := slices.IndexFunc(n.entries, func(entry noteEntry) bool { return entry.text == text })
	if i < 0 {
		i, n.entries = len(n.entries), append(n.entries, noteEntry{text: text})
	}
	for _, node := range nodes {
		if !slices.Contains(n.entries[i].nodes, node) {
			n.entries[i].nodes = append(n.entries[i].nodes, node)
		}
	}
}

// Merge adds the notes of other to n, and combines those that differ only in their nodes.
func (n *Notes) Merge(other Notes) {
	for _, entry := range other.entries {
		n.add(entry.text, entry.nodes...)
	}
}

// List returns the text of each note, without a full stop.
func (n *Notes) List() (texts []string) {
	for _, entry := range n.entries {
		if entry.nodes == nil {
			texts = append(texts, entry.text)
		} else {
			texts = append(texts, entry.text+": "+formatNames(entry.nodes))
		}
	}
	return texts
}
