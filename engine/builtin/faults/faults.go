// Package faults holds deliberately incorrect rules and strategies, each modelled on a class of bug in real engines. They
// are injected through builtin.Options, so no correct rule or operator depends on them.
package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/physical"
	"github.com/planlab/planlab/rules"
)

// Fault is an incorrect rule or strategy.
type Fault struct {
	Name, Summary string
	Rule          *rules.Rule
	Strategy      *physical.Strategy
}

// All returns every injectable fault.
func All() (all []Fault) {
	for _, s := range strategies {
		all = append(all, Fault{Name: s.Name, Summary: s.Summary, Strategy: s})
	}
	for _, r := range slices.Concat(joinRules, subqueryRules, operatorRules, exprRules) {
		all = append(all, Fault{Name: r.Name, Summary: r.Summary, Rule: r})
	}
	return all
}

// Inject returns the engine options that add the named faults.
func Inject(names ...string) (options builtin.Options, err error) {
	all := All()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch i := slices.IndexFunc(all, func(f Fault) bool { return f.Name == name }); {
		case i < 0:
			var known []string
			for _, f := range all {
				known = append(known, f.Name)
			}
			return options, fmt.Errorf("unknown fault %q; the faults are %s", name, strings.Join(known, ", "))
		case all[i].Rule != nil:
			options.Rules = append(options.Rules, all[i].Rule)
		default:
			options.Strategies = append(options.Strategies, all[i].Strategy)
		}
	}
	return options, nil
}
