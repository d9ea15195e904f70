package why_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff/why"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
)

// parseCase returns query on the schema of testdata/cases.txt.
func parseCase(t *testing.T, query string) *logical.Query {
	t.Helper()
	schema, _, _ := strings.Cut(string(plantest.Must(os.ReadFile("testdata/cases.txt"))), "\n\n")
	return plantest.ParseQuery(t, dialect.Postgres, schema+"\n"+query)
}

func formatTrails(r *why.Report) string {
	var text strings.Builder
	for _, trail := range r.Trails {
		fmt.Fprintf(&text, "%s %v:", trail.Table, trail.Row[0])
		for _, e := range trail.Events {
			fmt.Fprintf(&text, " %d to %d, %s %v;", e.In, e.Out, e.Reason, e.Values)
		}
		fmt.Fprintln(&text, " in", trail.Copies)
	}
	return text.String()
}

func TestFollow(t *testing.T) {
	for _, c := range [][3]string{
		{"SELECT * FROM orders WHERE total > 40", "orders WHERE order_id < 12", "orders 10: in 1\norders 11: in 1\n"},
		{"SELECT * FROM orders WHERE total > 0 AND coupon_id = 1", "orders o WHERE o.order_id = 10", "1 to 0, coupon_id = 1 is unknown [{orders.coupon_id NULL}]; in 0"},
		{"SELECT DISTINCT customer_id FROM orders", "orders WHERE order_id = 10", "1 to 1, its group has 1 other row [{customer_id 1}]; in 1"},
		{"SELECT currency FROM orders UNION SELECT 'EUR'", "orders WHERE order_id = 10", "its group has 3 other rows"},
		{"SELECT customer_id, sum(total) FROM orders GROUP BY 1", "orders WHERE order_id = 13", "orders 13: in 1"},
		{"WITH big AS (SELECT * FROM orders WHERE total > 60) SELECT * FROM big WHERE customer_id = 1", "big WHERE order_id = 12", "big 12: 1 to 0, customer_id = 1 is false"},
		{
			"SELECT * FROM orders o JOIN tiers t ON t.customer_id = o.customer_id AND ordered_at >= valid_from AND ordered_at < valid_to",
			"orders WHERE order_id = 12", "ordered_at < valid_to is unknown [{o.ordered_at 2024-03-15 12:30:00} {t.valid_to NULL}]; in 0",
		},
		{
			"SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY customer_id ORDER BY order_id) n FROM orders) t WHERE n = 1",
			"orders WHERE order_id = 11", "n = 1 is false [{t.n 2} {t.customer_id 1}]",
		},
	} {
		r := &why.Report{}
		plantest.AssertEqual(t, r.Follow(t.Context(), parseCase(t, c[0]), c[1]), nil)
		assertContains(t, formatTrails(r), c[2])
	}
}

func TestFollowRowLimit(t *testing.T) {
	q, r := plantest.ParseQuery(t, dialect.Spark, "CREATE TABLE t AS SELECT * FROM range(99); SELECT * FROM t"), &why.Report{}
	plantest.AssertEqual(t, r.Follow(t.Context(), q, fmt.Sprint("t WHERE id < ", why.MaxFollowed)), nil)
	plantest.AssertEqual(t, len(r.Trails), why.MaxFollowed)
	plantest.AssertErrorContains(t, r.Follow(t.Context(), q, fmt.Sprint("t WHERE id <= ", why.MaxFollowed)), "choose fewer")
	plantest.AssertErrorContains(t, r.Follow(t.Context(), q, "u WHERE id = 1"), "the rows to follow")
}

func TestExpect(t *testing.T) {
	for _, c := range [][]string{
		{"SELECT order_id + 100 AS id FROM orders WHERE total > 40", "id = 113", "Table orders has 1 row with", "orders 13: 1 to 0, total > 40 is false [{orders.total 20.00}]"},
		{"SELECT * FROM orders", "order_id = 99", "No row of orders has order_id = 99."},
		{"SELECT * FROM orders", "order_id = 10", "true of 1 row of the result", "orders 10: in 1"},
		{"SELECT customer_id, sum(total) AS spent FROM orders GROUP BY 1", "customer_id = 3 AND spent = 25", "spent = 25 is false [{spent 20.00}]"},
		{
			"WITH o AS (SELECT * FROM orders) SELECT a.order_id FROM o a LEFT JOIN o b ON b.order_id = a.order_id + 50 WHERE a.total > 40", "order_id = 13",
			"\norders 13: 1 to 0, a.total > 40 is false [{a.total 20.00}]; in 0\n",
		},
		{"SELECT count(*) AS n FROM orders", "n = 1", "no source row can be selected"},
		{
			"WITH c AS (SELECT * FROM customers WHERE country = 'US') SELECT order_id FROM orders JOIN c USING (customer_id)", "order_id = 14",
			"orders 14: 1 to 0, no row of the other side satisfies", "customers 4: 1 to 0, country = 'US' is false [{customers.country FR}]",
		},
		{"SELECT customer_id FROM orders FULL JOIN customers USING (customer_id) WHERE total > 0", "customer_id = 5", "No row of orders", "customers 5: 1 to 0, total > 0 is unknown"},
		{"SELECT n FROM (VALUES (1), (2)) t (n) WHERE n > 1 UNION ALL SELECT order_id FROM orders", "n = 1", "VALUES 1: 1 to 0, n > 1 is false"},
		{"SELECT a.order_id FROM orders a, orders b, orders c, customers WHERE a.total < 0", "order_id > 0", "orders 15: 1 to 0"},
	} {
		r := &why.Report{}
		if err := r.Expect(t.Context(), parseCase(t, c[0]), c[1]); err != nil {
			t.Fatalf("%s: %v", c[0], err)
		}
		assertContains(t, r.Expectation.Summary+"\n"+formatTrails(r), c[2:]...)
	}
	for predicate, expected := range map[string]string{"nope = 1": "nope", "order_id =": "the expected row:1:", "": "the expected row:1:"} {
		plantest.AssertErrorContains(t, new(why.Report).Expect(t.Context(), parseCase(t, "SELECT * FROM orders"), predicate), expected)
	}
}
