package fn

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
)

type entry interface{ getSignature() *signature }

// The catalogue entries, in order of registration.
var (
	scalars    []*Scalar
	aggregates []*Aggregate
)

// getDefaultName returns the SQL name in an entry ID, without its variant.
func getDefaultName(id string) string {
	name, _, _ := strings.Cut(id, ".")
	return name
}

// overloadIndex maps a SQL name to its entries in one dialect, in order of registration.
type overloadIndex[F entry] map[string][]F

// functionIndex is a dialect.FunctionList resolved against the catalogue.
type functionIndex struct {
	scalars      overloadIndex[*Scalar]
	aggregates   overloadIndex[*Aggregate]
	printedNames map[*signature]string
}

// indexCache maps a *dialect.FunctionList to its *functionIndex.
var indexCache sync.Map

// getIndex returns d's functions. It builds the index on first use, so that start-up does no work for unused dialects.
func getIndex(d *dialect.Dialect) *functionIndex {
	cached, ok := indexCache.Load(d.Functions)
	if !ok {
		cached, _ = indexCache.LoadOrStore(d.Functions, buildIndex(d.Functions))
	}
	return cached.(*functionIndex)
}

func buildIndex(list *dialect.FunctionList) *functionIndex {
	namesByID := make(map[string][]string, len(list.Entries)+len(list.Names))
	for _, id := range list.Entries {
		namesByID[id] = []string{getDefaultName(id)}
	}
	maps.Copy(namesByID, list.Names)
	index := &functionIndex{printedNames: make(map[*signature]string, len(namesByID))}
	index.scalars = indexOverloads(scalars, namesByID, index.printedNames)
	index.aggregates = indexOverloads(aggregates, namesByID, index.printedNames)
	return index
}

// indexOverloads groups entries by their names in namesByID, and adds each entry's first name to printedNames.
func indexOverloads[F entry](entries []F, namesByID map[string][]string, printedNames map[*signature]string) overloadIndex[F] {
	index := overloadIndex[F]{}
	for _, f := range entries {
		s := f.getSignature()
		for i, name := range namesByID[s.id] {
			if i == 0 {
				printedNames[s] = name
			}
			index[name] = append(index[name], f)
		}
	}
	return index
}

func (index overloadIndex[F]) hasName(name string) bool { return len(index[name]) > 0 }

// resolveOverload returns the dispatcher for name, or else the first overload that has the fewest args to convert.
func (index overloadIndex[F]) resolveOverload(d *dialect.Dialect, name string, args []logical.Expr) F {
	var candidates []F
	for _, f := range index[name] {
		s := f.getSignature()
		if !s.acceptsArity(len(args)) {
			continue
		}
		if s.isDispatcher {
			return f
		}
		candidates = append(candidates, f)
	}
	switch {
	case candidates != nil:
	case index.hasName(name):
		throwBindError("%s does not take %d arguments", logical.FormatFunctionName(name), len(args))
	default:
		throwBindError("function %s is not supported in the %s dialect", logical.FormatFunctionName(name), d.Name)
	}
	return slices.MinFunc(candidates, func(a, b F) int {
		return a.getSignature().countMismatches(args) - b.getSignature().countMismatches(args)
	})
}

// listNames returns the sorted function names, without operators and internal names.
func (index overloadIndex[F]) listNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(index)), func(name string) bool { return name[0] < 'a' || name[0] > 'z' })
}
