package sqlengine

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
)

// columnMetadata is a column in the engine's catalog. collation is empty if it is the default.
type columnMetadata struct{ name, typeName, collation string }

// typing holds what differs between engines in typing and reading a column.
type typing struct {
	// resolveColumns returns the type of each of columns, which belong to t. A type that is not modelled is opaque.
	resolveColumns func(ctx context.Context, e *Engine, t *logical.Table, columns []columnMetadata) ([]value.Type, error)
	// formatUnmodelledTest, if not nil, returns a predicate that is true if the value of column is outside the model of
	// its type t, as an infinite date is. It returns "" if t has no such values.
	formatUnmodelledTest func(column string, t value.Type) string
	// formatOutput, if not nil, returns an expression that reads expression, of type t, without loss, and the type of that expression.
	formatOutput func(d *dialect.Dialect, expression string, t value.Type) (string, value.Type)
	// needsResultCast, if not nil, reports whether the protocol cannot carry a value of a type, so that Run must apply formatOutput.
	needsResultCast func(value.Type) bool
}

// The markers of text that a JSON function returns, which SQLite and MariaDB embed in a document without quoting it.
// A value of extractedJSONSubtype has that property only if it is an array or an object.
var (
	jsonSubtype          = value.Intern(value.CustomType{Name: "json", Variant: "subtype", IsDeterministic: true})
	extractedJSONSubtype = value.Intern(value.CustomType{Name: "json", Variant: "extracted subtype", IsDeterministic: true})
)

// resolveColumns returns the definitions of columns, which belong to t.
func (e *Engine) resolveColumns(ctx context.Context, t *logical.Table, columns []columnMetadata, isView bool) ([]logical.TableColumn, error) {
	types, err := e.flavor.typing.resolveColumns(ctx, e, t, columns)
	if err != nil {
		return nil, err
	}
	definitions := make([]logical.TableColumn, len(columns))
	for i, c := range columns {
		definitions[i] = logical.TableColumn{Name: c.name, Declared: c.typeName, Type: types[i]}
	}
	if isView || e.flavor.typing.formatUnmodelledTest == nil { // sampling a view would evaluate it
		return definitions, nil
	}
	return definitions, e.retypeUnmodelledColumns(ctx, t, definitions)
}

// maxSampledRows is the number of rows of a table that are searched for values outside the model of their type.
const maxSampledRows = 200_000

// retypeUnmodelledColumns gives an opaque type to each of columns that holds a value outside the model of its type.
func (e *Engine) retypeUnmodelledColumns(ctx context.Context, t *logical.Table, columns []logical.TableColumn) error {
	var ordinals []int
	var names, tests []string
	for i, c := range columns {
		name := e.dialect.QuoteName(c.Name)
		if test := e.flavor.typing.formatUnmodelledTest(name, c.Type); test != "" {
			ordinals, names = append(ordinals, i), append(names, name)
			tests = append(tests, "count(CASE WHEN "+test+" THEN 1 END)")
		}
	}
	if len(ordinals) == 0 {
		return nil
	}
	rows, err := e.queryStringsRecoverably(ctx, "SELECT "+strings.Join(tests, ", ")+" FROM (SELECT "+strings.Join(names, ", ")+
		" FROM "+sql.FormatTableName(e.dialect, t)+" LIMIT "+strconv.Itoa(maxSampledRows)+") AS planlab_sample")
	switch {
	case err == nil:
		for i, ordinal := range ordinals {
			if rows[0][i] != "0" {
				columns[ordinal].Type = value.OpaqueType(columns[ordinal].Declared)
			}
		}
	case isEngineFailure(ctx, err):
		return err
	case len(ordinals) > 1: // the user may have privileges on only some columns
		for _, ordinal := range ordinals {
			if err := e.retypeUnmodelledColumns(ctx, t, columns[ordinal:ordinal+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// selectColumn returns an expression that reads the user column c without loss, and the type of that expression.
func (e *Engine) selectColumn(d *dialect.Dialect, c logical.TableColumn) (string, value.Type) {
	return e.formatOutput(d, d.QuoteName(c.Name), c.Type)
}

// formatOutput returns an expression that reads expression, of type t, without loss, and the type of that expression.
func (e *Engine) formatOutput(d *dialect.Dialect, expression string, t value.Type) (string, value.Type) {
	if e.flavor.typing.formatOutput != nil {
		return e.flavor.typing.formatOutput(d, expression, t)
	}
	return expression, t
}

// castResults returns query, with the columns that the protocol cannot carry converted. fields are its columns.
func (e *Engine) castResults(d *dialect.Dialect, query string, fields []value.Field) string {
	types := make([]value.Type, len(fields))
	for i, field := range fields {
		types[i] = field.Type
	}
	if e.flavor.typing.needsResultCast == nil || !slices.ContainsFunc(types, e.flavor.typing.needsResultCast) {
		return query
	}
	list := joinColumns(types, func(_ int, name string, t value.Type) string {
		output, _ := e.formatOutput(d, name, t)
		return output
	})
	return "SELECT " + list + " FROM (" + query + "\n) AS planlab_result(" + joinColumnNames(types) + ")"
}

func containsKeyed(t value.Type) bool { return t.ContainsKind(value.Keyed) }

// formatKeyedAsText is a typing.formatOutput that casts each Keyed value to text.
func formatKeyedAsText(d *dialect.Dialect, expression string, t value.Type) (string, value.Type) {
	if !t.ContainsKind(value.Keyed) {
		return expression, t
	}
	textual := t.MapLeaves(func(leaf value.Type) value.Type {
		if leaf.Kind == value.Keyed {
			return value.TextType
		}
		return leaf
	})
	return "CAST(" + expression + " AS " + formatCastType(d, textual) + ")", t
}

// parseTypeOrOpaque returns the type that the engine calls name, which is opaque if d does not model it.
func parseTypeOrOpaque(d *dialect.Dialect, name string) value.Type {
	if t, err := sql.ParseType(d, name); err == nil {
		return t
	}
	return value.OpaqueType(name)
}

// parseOpaqueName returns the modelled type that has the name of the opaque type t, or t if there is none.
func parseOpaqueName(d *dialect.Dialect, t value.Type) value.Type {
	if strings.HasSuffix(t.Custom.Name, "[]") { // the element may be a user's type
		return value.ArrayType(parseTypeOrOpaque(d, strings.TrimSuffix(t.Custom.Name, "[]")))
	}
	return parseTypeOrOpaque(d, t.Custom.Name)
}

// applyCollation returns the text type t with the collation that has the unquoted name, which is the default one if it
// is empty. Any other type is unchanged.
func applyCollation(d *dialect.Dialect, t value.Type, name string) value.Type {
	if name == "" || t.Kind != value.Text && !d.DynamicTyping {
		return t
	}
	collation, err := d.LookupCollation(name)
	if err != nil {
		collation = value.OpaqueCollation(d.QuoteName(name), false)
	}
	return t.WithCollation(collation)
}

var quotedLabel = regexp.MustCompile(`'((?:[^']|'')*)'`)

// parseLabels returns the labels of a type name such as ENUM('a', 'b').
func parseLabels(typeName string) (labels []string) {
	for _, match := range quotedLabel.FindAllStringSubmatch(typeName, -1) {
		labels = append(labels, strings.ReplaceAll(match[1], "''", "'"))
	}
	return labels
}

// collationTest detects the collation name: it is the only one of an engine's under which "a" equals equalText.
type collationTest struct{ name, equalText string }

// detectCollations returns the collations that tests detect for each of columns, which belong to t. It reads no row,
// and serves an engine whose catalog omits collations. A column whose collation the connection lacks has none.
func (e *Engine) detectCollations(ctx context.Context, t *logical.Table, columns []string, tests []collationTest) ([][]string, error) {
	var names, constants, comparisons []string
	for _, column := range columns {
		names, constants = append(names, e.dialect.QuoteName(column)), append(constants, "'a'")
		digits := make([]string, len(tests))
		for i, test := range tests {
			digits[i] = "CASE WHEN " + e.dialect.QuoteName(column) + " = '" + test.equalText + "' THEN 'y' ELSE 'n' END"
		}
		comparisons = append(comparisons, strings.Join(digits, " || "))
	}
	// A union has the collations of its first input.
	rows, err := e.queryStringsRecoverably(ctx, "SELECT "+strings.Join(comparisons, ", ")+" FROM (SELECT "+strings.Join(names, ", ")+
		" FROM "+sql.FormatTableName(e.dialect, t)+" WHERE 1 = 0 UNION ALL SELECT "+strings.Join(constants, ", ")+" LIMIT 1) AS planlab_sample")
	if err != nil && isEngineFailure(ctx, err) {
		return nil, err
	}
	collations := make([][]string, len(columns))
	for c := range columns {
		if err != nil && len(columns) > 1 {
			single, err := e.detectCollations(ctx, t, columns[c:c+1], tests)
			if err != nil {
				return nil, err
			}
			collations[c] = single[0]
		}
		for i, test := range tests {
			if err == nil && rows[0][c][i] == 'y' {
				collations[c] = append(collations[c], test.name)
			}
		}
	}
	return collations, nil
}
