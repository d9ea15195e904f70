package dbt

import (
	"strings"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/plantest"
)

func TestLoadRejectsOtherFiles(t *testing.T) {
	for text, expected := range map[string]string{
		`{"nodes": `:   "is not a valid dbt manifest",
		`[]`:           "is not a valid dbt manifest",
		`{"name": ""}`: `has no "nodes" key`,
		`{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json"}, "nodes": {}}`: "its schema is",
		`{"nodes": {"a": null}}`: "node a is null",
		`{"nodes": {"a": {"depends_on": {"nodes": ["b"]}}, "b": {"depends_on": {"nodes": ["a"]}}}}`: "node a depends on itself",
	} {
		_, err := Load(plantest.WriteTempFile(t, "manifest.json", text))
		plantest.AssertErrorContains(t, err, expected)
	}
	_, err := Load(t.TempDir())
	plantest.AssertErrorContains(t, err, "there is no dbt manifest", "dbt compile")
}

func TestLoadReadsOldSchema(t *testing.T) {
	m := plantest.Must(Load(plantest.WriteTempFile(t, "manifest.json", `{
		"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v1.json", "adapter_type": "databricks"},
		"nodes": {"model.a.b": {"name": "b", "resource_type": "model", "raw_sql": "select 1", "compiled_sql": "select 1",
			"original_file_path": "models\\b.sql", "relation_name": null}},
		"disabled": [{"name": "old", "resource_type": "model"}]}`)))
	models := plantest.Must(m.Select([]string{"models/b.sql"}, nil))
	plantest.AssertEqual(t, []string{models[0].getCompiledSQL(), models[0].GetFile(), m.GetDialectName()}, []string{"select 1", "models/b.sql", "spark"})
	_, err := m.Select([]string{"old"}, nil)
	plantest.AssertErrorContains(t, err, "matches only disabled nodes")
}

func newSelectionProject() project {
	p := project{}
	addModel := func(id, directory string, keys object, parents ...string) {
		keys["compiled_code"], keys["depends_on"] = "select 1", object{"nodes": parents}
		p.add(id, directory, keys)
	}
	p.add("source.shop.pos.sales", "", nil)
	addModel("model.shop.stg_sales", "staging/pos", object{"tags": []string{"hourly"}}, "source.shop.pos.sales")
	addModel("model.shop.users", "staging", object{"config": object{"materialized": "view", "meta": object{"pii": true}}})
	addModel("model.crm.users", "", object{})
	addModel("model.shop.orders", "marts", object{"tags": []string{"daily"}, "alias": "fact"}, "model.shop.stg_sales", "model.shop.users")
	addModel("model.shop.total.v1", "marts/total", object{"name": "total", "version": 1, "latest_version": 2}, "model.shop.orders")
	addModel("model.shop.total.v2", "marts/total", object{"name": "total", "version": "2", "latest_version": 2}, "model.shop.orders")
	addModel("model.shop.retired", "", object{"config": object{"enabled": false}})
	p.add("model.shop.draft", "", nil)
	p.add("exposure.shop.board", "", object{"depends_on": object{"nodes": []string{"model.shop.stg_sales"}}})
	return p
}

func TestSelect(t *testing.T) {
	m := newSelectionProject().load(t)
	for _, c := range []struct{ include, exclude, expected string }{
		{"", "+total", "crm.users draft"},
		{"orders", "absent", "orders"},
		{"+orders", "", "stg_sales shop.users orders"},
		{"orders+", "version:old", "orders total.v2"},
		{"1+total.v1", "", "orders total.v1"},
		{"stg_sales+1", "", "stg_sales orders"},
		{"@stg_sales", "total", "stg_sales shop.users orders"},
		{"users", "", "crm.users shop.users"},
		{"shop.users total_v2", "", "shop.users total.v2"},
		{"model.crm.users", "", "crm.users"},
		{"staging", "", "stg_sales shop.users"},
		{"shop.staging.*", "staging.pos", "shop.users"},
		{"stg_*", "", "stg_sales"},
		{"tag:*ly", "", "stg_sales orders"},
		{"+orders,tag:hourly", "", "stg_sales"},
		{"path:models/staging/pos ./models/marts/orders.sql", "", "stg_sales orders"},
		{"orders.sql file:stg_sales", "", "stg_sales orders"},
		{"package:crm", "", "crm.users"},
		{"users,package:this", "", "shop.users"},
		{"source:pos.sales+1", "", "stg_sales"},
		{"+exposure:board", "", "stg_sales"},
		{"config.meta.pii:true,config.materialized:view", "", "shop.users"},
		{"version:latest", "", "total.v2"},
	} {
		models, err := m.Select(strings.Fields(c.include), strings.Fields(c.exclude))
		var names []string
		for _, model := range models {
			names = append(names, model.Name)
		}
		if actual := strings.Join(names, " "); err != nil || actual != c.expected {
			t.Errorf("Select(%q, %q) = %q, %v; expected %q", c.include, c.exclude, actual, err, c.expected)
		}
	}
}

func TestSelectErrors(t *testing.T) {
	m := newSelectionProject().load(t)
	for selector, expected := range map[string]string{
		"orders fact":    `selector "fact": it matches no node; similar models are orders`,
		"retired":        "matches only disabled nodes",
		"draft":          "no compiled SQL for draft; run `dbt compile`",
		"source:pos":     "contains no model",
		"state:modified": "method state is not supported",
		"+":              "expected a name",
		"orders,":        "expected a name",
		"tag:[":          "syntax error in pattern",
	} {
		_, err := m.Select([]string{selector}, nil)
		plantest.AssertErrorContains(t, err, expected)
	}
}

func TestIntent(t *testing.T) {
	const orders, users, sales = "model.shop.orders", "model.shop.users", "source.shop.pos.sales"
	p := project{}
	p.add(users, "", object{"columns": object{"id": object{"constraints": []object{{"type": "primary_key"}}}}})
	p.add(orders, "", nil)
	p.add(sales, "", nil)
	addTest := func(name string, arguments, config object, parents ...string) {
		id := "test.shop." + name + strings.Repeat("_", len(p))
		p.add(id, "", object{"test_metadata": object{"name": name, "kwargs": arguments}, "config": config, "depends_on": object{"nodes": parents}})
	}
	addTest("unique", object{"column_name": `"ID"`}, object{"severity": "warn"}, orders)
	addTest("unique_combination_of_columns", object{"combination_of_columns": []string{"user_id", "day"}}, nil, orders)
	addTest("not_null", object{"column_name": "day"}, object{"error_if": "> 10"}, orders)
	addTest("relationships", object{"column_name": "user_id", "field": "id", "model": "{{ get_where_subquery(ref('orders')) }}"}, nil, users, orders)
	addTest("relationships", object{"column_name": "id", "field": "id", "model": "{{ source('pos', 'sales') }}"}, nil, sales, orders)
	// None of these holds for every row of a column.
	addTest("unique", object{"column_name": "day"}, object{"where": "day > 0"}, orders)
	addTest("unique", object{"column_name": "id || day"}, nil, orders)
	addTest("unique", object{"column_name": "user_id"}, object{"enabled": false}, orders)
	addTest("not_null", object{"column_name": "id"}, object{"warn_if": ">5", "error_if": ">10"}, orders)
	addTest("not_null", object{"column_name": "user_id"}, object{"severity": "WARN", "warn_if": ">5"}, orders)
	m := p.load(t)
	for name, expected := range map[string]*logical.Intent{
		"orders":    {UniqueKeys: [][]int{{0}, {1, 2}}, NotNull: []int{2}, References: []logical.Reference{{Ordinal: 1, Relation: "users", Column: "id"}}},
		"users":     {UniqueKeys: [][]int{{0}}, NotNull: []int{0}},
		"pos.sales": {References: []logical.Reference{{Ordinal: 0, Relation: "orders", Column: "id"}}},
	} {
		plantest.AssertEqual(t, findNode(t, m, name).buildIntent([]string{"id", "user_id", "day"}), expected)
	}
}
