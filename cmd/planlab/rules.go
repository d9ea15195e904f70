package main

import (
	"github.com/spf13/cobra"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/engine/builtin/faults"
	"github.com/planlab/planlab/physical"
	"github.com/planlab/planlab/rules"
)

// ruleList holds the valid values of --disable and --inject.
type ruleList struct {
	Rules      []render.Entry `json:"rules"`
	Strategies []render.Entry `json:"strategies"`
	Faults     []render.Entry `json:"faults"`
}

func listBuiltinRules() (list ruleList) {
	for _, r := range rules.ListRules(rules.DefaultBatches()) {
		list.Rules = append(list.Rules, render.Entry{Name: r.Name, Summary: r.Summary})
	}
	for _, s := range physical.DefaultStrategies() {
		list.Strategies = append(list.Strategies, render.Entry{Name: s.Name, Summary: s.Summary})
	}
	for _, f := range faults.All() {
		list.Faults = append(list.Faults, render.Entry{Name: f.Name, Summary: f.Summary})
	}
	return list
}

func (a *app) newRulesCommand() *cobra.Command {
	var in inputFlags
	cmd := &cobra.Command{
		Use: "rules", Short: "List the rules for --disable and the faults for --inject", Args: cobra.NoArgs,
		Example: "  planlab rules\n  planlab rules --engine duckdb",
		RunE: func(cmd *cobra.Command, _ []string) error {
			list := listBuiltinRules()
			err := a.withWorkspace(cmd.Context(), &in, func(w *workspace) error {
				if w.IsBuiltin() {
					return nil
				}
				list = ruleList{[]render.Entry{}, []render.Entry{}, []render.Entry{}}
				names, err := w.engine.Switches(w.ctx, nil)
				for _, name := range names {
					list.Rules = append(list.Rules, render.Entry{Name: name, Summary: "A switch of " + w.engine.Info().String() + "."})
				}
				return err
			})
			switch {
			case err != nil:
				return err
			case a.format == "json":
				return render.WriteJSON(a.out, list)
			}
			render.WriteEntriesText(a.text, "Rules", list.Rules)
			if len(list.Faults) > 0 {
				a.text.WriteBlankLine()
				render.WriteEntriesText(a.text, "Strategies", list.Strategies)
				a.text.WriteBlankLine()
				render.WriteEntriesText(a.text, "Faults", list.Faults)
			}
			return nil
		},
	}
	registerEngineFlags(cmd, &in.Flags)
	a.registerFormatFlag(cmd)
	return cmd
}
