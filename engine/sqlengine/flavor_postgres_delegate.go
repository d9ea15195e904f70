package sqlengine

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

var postgresDelegation = delegation{
	formatRelation: formatPostgresRelation, describeCall: describePostgresCall,
	// An extension overloads a built-in function only for its own types, whose calls are delegated anyway.
	userFunctionsQuery: `SELECT proname FROM pg_proc p WHERE oid >= 16384 AND pg_function_is_visible(oid) AND NOT EXISTS
		(SELECT 1 FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')`,
	maxBatchRows: 200_000, maxBatchBytes: 32 << 20, errorAbortsTransaction: true, hasSavepoints: true,
}

// formatPostgresRelation sends each column as one array of the values' input syntax.
func formatPostgresRelation(d *dialect.Dialect, types []value.Type, rows []value.Row) string {
	if slices.ContainsFunc(types, func(t value.Type) bool { return t.ContainsKind(value.Struct) }) { // a record has no input function
		return formatValuesRelation(d, types, rows, formatPostgresLiteral)
	}
	list := joinColumns(types, func(_ int, name string, t value.Type) string {
		return "CAST(" + name + " AS " + formatCastType(d, t) + ")" + formatCollate(t) + " AS " + name
	})
	arrays := joinColumns(types, func(i int, _ string, t value.Type) string {
		array := formatPostgresArray(len(rows), func(r int) value.Value { return rows[r][i] }, t, false)
		return "CAST(" + d.QuoteText(array) + " AS pg_catalog.text[])"
	})
	return "SELECT " + list + " FROM unnest(" + arrays + ") AS planlab_values(" + joinColumnNames(types) + ")"
}

// formatPostgresLiteral returns an expression for v of type t. A struct keeps its field names.
func formatPostgresLiteral(d *dialect.Dialect, v value.Value, t value.Type) string {
	switch {
	case !t.ContainsKind(value.Struct) && v.IsNull():
		return "CAST(NULL AS " + formatCastType(d, t) + ")"
	case !t.ContainsKind(value.Struct):
		return "CAST(" + d.QuoteText(formatPostgresText(v, t)) + " AS " + formatCastType(d, t) + ")"
	case v.IsNull() && t.Kind == value.Struct:
		return "CAST(NULL AS record)"
	case v.IsNull():
		return "CAST(NULL AS record[])"
	}
	items := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		items[i] = formatPostgresLiteral(d, item, t.ItemType(i))
		if t.Kind == value.Struct && t.Fields()[i].Name != "" {
			items[i] += " AS " + d.QuoteName(t.Fields()[i].Name)
		}
	}
	if t.Kind == value.Struct {
		return "(SELECT planlab_record FROM (SELECT " + strings.Join(items, ", ") + ") AS planlab_record)"
	}
	return "CAST(ARRAY[" + strings.Join(items, ", ") + "] AS record[])"
}

var postgresElementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// formatPostgresArray returns the input syntax of an array of count items of type t. If hasDimensions is true, an item
// that is an array is a further dimension, and otherwise a string.
func formatPostgresArray(count int, getItem func(int) value.Value, t value.Type, hasDimensions bool) string {
	var text strings.Builder
	text.WriteByte('{')
	for i := range count {
		if i > 0 {
			text.WriteByte(',')
		}
		switch item := getItem(i); {
		case item.IsNull():
			text.WriteString("NULL")
		case hasDimensions && item.Kind() == value.Array:
			text.WriteString(formatPostgresText(item, t))
		default:
			text.WriteByte('"')
			text.WriteString(postgresElementEscaper.Replace(formatPostgresText(item, t)))
			text.WriteByte('"')
		}
	}
	text.WriteByte('}')
	return text.String()
}

// formatPostgresText returns the input syntax of v, which has type t and is not NULL.
func formatPostgresText(v value.Value, t value.Type) string {
	switch kind := v.Kind(); {
	case kind == value.Binary:
		return `\x` + hex.EncodeToString([]byte(v.Text()))
	case kind == value.Array:
		return formatPostgresArray(len(v.Items()), func(i int) value.Value { return v.Items()[i] }, t.ItemType(0), true)
	case kind.IsTime() && v.Time().Year() < 1:
		_, afterYear, _ := strings.Cut(formatScalarText(v, t)[1:], "-")
		return fmt.Sprintf("%04d-%s BC", 1-v.Time().Year(), afterYear)
	default:
		return formatScalarText(v, t)
	}
}

// postgresIsComparator is true for a row of pg_proc that is a three-way comparison, such as bttextcmp or gin_compare_jsonb.
// Only the sign of its result is specified. The magnitude is that of memcmp, which depends on the arguments' addresses.
const postgresIsComparator = `prorettype = 'int4'::regtype AND pronargs >= 2 AND (proname ~ 'cmp$' AND pg_proc.oid < 16384 OR
	pg_proc.oid IN (SELECT amproc::oid FROM pg_amproc))`

func describePostgresCall(ctx context.Context, e *Engine, probe *callProbe) (description callDescription, err error) {
	d := probe.dialect
	names := []string{"''"}
	for _, name := range listCalledNames(probe.expression) {
		names = append(names, d.QuoteText(name))
	}
	// The planner discards the CASE branch before it folds constants in it. CASE also reduces a domain to its base type.
	unevaluated := "CASE WHEN false THEN (SELECT " + probe.expression + probe.from + ") END"
	collation := "NULL"
	if strings.Contains(strings.ToUpper(unevaluated), " COLLATE ") {
		collation = "CASE WHEN (SELECT typcollation <> 0 FROM pg_type WHERE oid = pg_typeof(" + unevaluated + ")) " +
			"THEN pg_collation_for(" + unevaluated + ") END"
	}
	rows, err := e.queryStringsRecoverably(ctx, "SELECT format_type(pg_typeof("+unevaluated+"), -1), "+collation+`,
		count(*) FILTER (WHERE provolatile = 'v' OR `+postgresIsComparator+`),
		count(*) FILTER (WHERE proretset), count(*) FILTER (WHERE prokind = 'a')
		FROM pg_proc WHERE proname IN (`+strings.Join(names, ", ")+`)
		OR oid = ANY (ARRAY(SELECT oprcode::oid FROM pg_operator WHERE oprname = `+d.QuoteText(probe.Name)+"))")
	if err != nil {
		return description, err
	}
	row := rows[0]
	description.typeName, description.IsVolatile = row[0], row[2] != "0"
	// Overloads of one name can differ in kind, so a clause that forbids the kind decides.
	isRejectedInWhere := func() bool {
		_, err := e.queryRecoverably(ctx, "SELECT 1 WHERE false AND EXISTS (SELECT 1"+probe.from+" AND ("+probe.expression+") IS NULL)", nil)
		return err != nil
	}
	if (row[3] != "0" || row[4] != "0") && isRejectedInWhere() {
		description.ReturnsSet, description.IsAggregate = row[3] != "0", row[3] == "0"
	}
	if row[0] == "record" {
		description.ResultType, err = resolvePostgresRecord(ctx, e, probe)
	} else {
		description.ResultType, err = resolvePostgresType(ctx, e, row[0], row[1])
	}
	return description, err
}

// resolvePostgresRecord returns the struct type of the OUT parameters of the function of probe.
func resolvePostgresRecord(ctx context.Context, e *Engine, probe *callProbe) (value.Type, error) {
	rows, err := e.queryStringsRecoverably(ctx, `SELECT name, format_type(type, -1)
		FROM (SELECT * FROM pg_proc WHERE proname = `+probe.dialect.QuoteText(probe.Name)+` ORDER BY oid LIMIT 1) AS p,
		unnest(proargnames, proallargtypes, proargmodes) WITH ORDINALITY AS a(name, type, mode, position)
		WHERE mode IN ('o', 'b', 't') ORDER BY position`)
	if err != nil || len(rows) == 0 {
		return value.OpaqueType("record"), err
	}
	fields := make([]value.Field, len(rows))
	for i, row := range rows {
		fields[i].Name = row[0]
		if fields[i].Type, err = resolvePostgresType(ctx, e, row[1], ""); err != nil {
			return value.Type{}, err
		}
	}
	return value.NestedType(value.Struct, fields...), nil
}
