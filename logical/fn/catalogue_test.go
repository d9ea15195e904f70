package fn

import (
	"maps"
	"slices"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
)

// collectEntries returns the catalogue by entry ID, and fails t on a duplicate ID.
func collectEntries(t *testing.T) map[string]logical.Function {
	t.Helper()
	entries := map[string]logical.Function{}
	addEntry := func(id string, f logical.Function) {
		if entries[id] != nil {
			t.Errorf("duplicate entry ID %q", id)
		}
		entries[id] = f
	}
	for _, f := range scalars {
		addEntry(f.id, f)
	}
	for _, f := range aggregates {
		addEntry(f.id, f)
	}
	return entries
}

// A fingerprint does not cover a function's code, so the other fields of its entry must identify it.
func TestEntriesHaveDistinctFingerprints(t *testing.T) {
	seen := map[logical.Fingerprint]string{}
	for id, f := range collectEntries(t) {
		key := logical.Fingerprinter{}.Hash(f)
		if other, ok := seen[key]; ok {
			t.Errorf("entries %q and %q have the same fingerprint", id, other)
		}
		seen[key] = id
	}
}

func TestFunctionListsMatchCatalogue(t *testing.T) {
	entries, used := collectEntries(t), map[string]bool{}
	for _, d := range dialect.All() {
		listed := slices.AppendSeq(slices.Clone(d.Functions.Entries), maps.Keys(d.Functions.Names))
		for _, id := range listed {
			if entries[id] == nil {
				t.Errorf("dialect %s lists unknown entry %q", d.Name, id)
			}
			used[id] = true
		}
		for id := range d.Functions.Templates {
			if !slices.Contains(listed, id) {
				t.Errorf("dialect %s has a template for unlisted entry %q", d.Name, id)
			}
		}
	}
	for id := range entries {
		if !used[id] {
			t.Errorf("no dialect lists entry %q", id)
		}
	}
}

func TestEmptyFunctionListInheritsNothing(t *testing.T) {
	scalar, aggregate := FunctionNames(&dialect.Dialect{Functions: &dialect.FunctionList{}})
	if len(scalar)+len(aggregate) > 0 {
		t.Errorf("FunctionNames = %v, %v; expected no names", scalar, aggregate)
	}
}
