package fuzz_test

import (
	"context"
	"fmt"
	"log"

	"github.com/planlab/planlab/engine/builtin"
	"github.com/planlab/planlab/fuzz"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/rules"
)

// selfEquality is an unsound rule: x = x is NULL, not TRUE, if x is NULL.
var selfEquality = &rules.Rule{
	Name: "FoldSelfEquality",
	OnExpr: rules.On(func(c *logical.Compare, _ *rules.Env) logical.Expr {
		if c.Op == logical.Eq && logical.EqualExprs(c.Left, c.Right) {
			return logical.True
		}
		return nil
	}),
}

// A campaign detects an unsound rule. In a test, fuzz.Test(t, builtin.With(selfEquality)) does the same and prints the case.
func ExampleCampaign() {
	campaign := fuzz.Campaign{Open: builtin.With(selfEquality), Seed: 1, Checks: 20_000, MaxFindings: 1}
	summary, err := campaign.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range summary.Findings {
		fmt.Println(finding.Report.Diagnosis.Blame)
	}
	// Output: [FoldSelfEquality]
}
