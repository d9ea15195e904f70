//go:build unix && cgo

package main

import (
	"fmt"
	"strings"
)

// printDelegationTable times a query with one delegated function beside the same query with a modelled one. Both
// functions do little work, and return text as long as their argument.
func (b *bench) printDelegationTable() {
	if !b.only.MatchString("Delegation") {
		return
	}
	const query = "SELECT day, max(%s(customer)) AS last, count(*) AS n FROM orders GROUP BY day"
	orders := b.generateTable("delegation.parquet",
		"SELECT 'c' || i * 7919 % 100000 AS customer, (i % 365)::INT AS day FROM range(1000000) t(i)")
	fmt.Println("\n| One function on 1,000,000 rows, 100,000 distinct arguments | Modelled | Delegated | Ratio |\n|---|---|---|---|")
	for _, c := range []struct{ command, delegatedFunction string }{
		{"diff --engine duckdb", "nfc_normalize"},
		{"run --path naive --engine duckdb", "nfc_normalize"},
		{"diff --engine sqlite", "unistr"},
	} {
		timeFunction := func(name string) measurement {
			args := append([]string{b.planlab}, strings.Fields(c.command)...)
			return b.timeCommand("^same|last", append(args, "-e", fmt.Sprintf(query, name), "-t", "orders="+orders)...)
		}
		modelled, delegated := timeFunction("upper"), timeFunction(c.delegatedFunction)
		fmt.Printf("| `%s` | %s | %s | %.1f |\n", c.command, modelled, delegated, delegated.time.Seconds()/modelled.time.Seconds())
	}
}
