//go:build unix && cgo

package main

import "fmt"

// printWhyTable times why beside the naive path, on joins whose conditions have more than keys.
func (b *bench) printWhyTable() {
	if !b.only.MatchString("`why` on joins") {
		return
	}
	const orderCount = 1_000_000
	versions := b.generateTable("versions.parquet", fmt.Sprintf(`SELECT 'c' || (i // 4) AS customer, i %% 5 AS tier,
		DATE '2024-01-01' + (i %% 4 * 100)::INT AS valid_from, DATE '2024-01-01' + (i %% 4 * 100 + 100)::INT AS valid_to,
		CASE WHEN i %% 4 < 3 THEN valid_to END AS valid_until FROM range(%d) t(i)`, orderCount/9*4))
	bands := b.generateTable("bands.parquet", "SELECT i AS tier, i * 50 AS low, i * 50 + 50 AS high FROM range(20) t(i)")
	const lookup = "versions v ON o.customer = v.customer AND "
	fmt.Println("\n| `why` on joins of 1,000,000 Parquet rows | Naive run | `why` | Times the naive run |\n|---|---|---|---|")
	for _, join := range []struct{ name, clause, expected string }{
		{"History table", lookup + "day >= valid_from AND day < valid_to", "returns 5 rows"},
		{"History table, NULL end dates", lookup + "day >= valid_from AND day < valid_until", "null-comparison"},
		{"History table, shared boundaries", lookup + "day BETWEEN valid_from AND valid_to", "fan-out"},
		{"Ranges without a key", "bands ON amount >= low AND amount < high", "returns 5 rows"},
	} {
		query := "SELECT tier % 5 AS kind, sum(amount) AS total FROM orders o JOIN " + join.clause + " GROUP BY 1"
		args := []string{"-e", query, "-t", "orders=" + b.generateOrders(orderCount, "parquet"), "-t", "versions=" + versions, "-t", "bands=" + bands}
		naive := b.timePlanlab("total", append([]string{"run", "--path", "naive"}, args...)...)
		why := b.timePlanlab(join.expected, append([]string{"why"}, args...)...)
		fmt.Printf("| %s | %s | %s | %.1f |\n", join.name, naive, why, why.time.Seconds()/naive.time.Seconds())
	}
}
