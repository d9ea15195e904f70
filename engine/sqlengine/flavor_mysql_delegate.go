package sqlengine

import (
	"context"
	"encoding/hex"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// The byte limit allows for escaping within MariaDB's default max_allowed_packet of 16 MB.
var mysqlDelegation = delegation{
	formatRelation: formatMySQLRelation, formatReference: formatMySQLReference, describeCall: describeMySQLCall,
	needsExplicitOrder: acceptsMySQLOrder, maxBatchRows: 200_000, maxBatchBytes: 3 << 20,
}

// acceptsMySQLOrder reports whether the aggregate call accepts ORDER BY. It needs one, since the sort of GROUP BY is not stable.
func acceptsMySQLOrder(d *dialect.Dialect, call *logical.CallTemplate) bool {
	return call.Name == "group_concat" || call.Name == "json_arrayagg" && d.Release.IsMariaDB()
}

// formatMySQLRelation sends rows through JSON_TABLE, since its columns can have the types that CAST does not accept.
func formatMySQLRelation(d *dialect.Dialect, types []value.Type, rows []value.Row) string {
	document := []byte{'['}
	for r, row := range rows {
		if r > 0 {
			document = append(document, ',')
		}
		separator := byte('[')
		for i, v := range row {
			document = appendMySQLCell(append(document, separator), d, v, types[i])
			separator = ','
		}
		document = append(document, ']')
	}
	definitions := joinColumns(types, func(i int, name string, t value.Type) string {
		return fmt.Sprintf("%s %s PATH '$[%d]' ERROR ON ERROR", name, formatMySQLColumnType(d, t, rows, i), i)
	})
	list := joinColumns(types, func(_ int, name string, t value.Type) string {
		switch {
		case isMySQLBinary(t):
			return "UNHEX(" + name + ") AS " + name
		case t.Class() == value.BinaryJSON || t.Class() == value.UUID || t.Class() == value.Opaque && mysqlCastTypes.MatchString(t.Custom.Name):
			return "CAST(" + name + " AS " + t.Custom.Name + ") AS " + name
		default:
			return name
		}
	})
	return "SELECT " + list + " FROM JSON_TABLE(" + d.QuoteText(string(document)+"]") + ", '$[*]' COLUMNS (" + definitions + ")) AS planlab_values"
}

func appendMySQLCell(document []byte, d *dialect.Dialect, v value.Value, t value.Type) []byte {
	var text string
	switch {
	case v.IsNull():
		return append(document, "null"...)
	case isMySQLBinary(t):
		text = hex.EncodeToString([]byte(v.Text()))
	case t.Class() == value.Year:
		text = fmt.Sprintf("%04d", v.Int()) // "0" would be 2000
	case v.Kind() == value.Bool:
		text = value.NewInt(v.Int()).String()
	case v.Kind() == value.Instant:
		text = v.ToLocal(d.Zone).String()
	default:
		text = v.String()
	}
	document, _ = jsontext.AppendQuote(document, text) // a character column holds only valid UTF-8
	return document
}

// formatMySQLColumnType returns the type of the JSON_TABLE column for the cells of rows at ordinal, which have type t.
func formatMySQLColumnType(d *dialect.Dialect, t value.Type, rows []value.Row, ordinal int) string {
	const maxVarcharLength, maxPrecision = 4000, 65
	maxLength, maxScale := 1, int(t.Scale)
	for _, row := range rows {
		maxLength = max(maxLength, len(row[ordinal].Text()))
		if row[ordinal].Kind() == value.Decimal {
			maxScale = max(maxScale, row[ordinal].Scale())
		}
	}
	switch {
	case isMySQLBinary(t):
		return "LONGTEXT"
	case t.Class() == value.Opaque && mysqlColumnTypes.MatchString(t.Custom.Name):
		return t.Custom.Name
	case t.Class() == value.TimeOfDay:
		return fmt.Sprintf("TIME(%d)", t.FractionDigits())
	case t.Kind == value.Bool:
		return "TINYINT"
	case t.Class() == value.BitField: // a BIT column would store the digits' bytes
		return "BIGINT UNSIGNED"
	case t.Kind == value.Decimal && t.Bits == 0 && (t.Precision == 0 || maxScale > int(t.Scale)):
		return fmt.Sprintf("DECIMAL(%d,%d)", maxPrecision, min(maxScale, d.MaxScale))
	case t.Kind == value.Instant:
		t.Kind = value.Timestamp
		return d.TypeName(t)
	case t.Kind != value.Text && t.Kind != value.Keyed:
		return d.TypeName(t)
	}
	collation := d.CollationName(t.Collation())
	charset, _, _ := strings.Cut(collation, "_")
	typeName := "LONGTEXT"
	if maxLength <= maxVarcharLength {
		typeName = fmt.Sprintf("VARCHAR(%d)", max(maxLength, min(int(t.Length), maxVarcharLength)))
	}
	return typeName + " CHARACTER SET " + charset + " COLLATE " + collation
}

// mysqlNumericCalls lists the operators and aggregates that read an ENUM or a SET as a number.
var mysqlNumericCalls = strings.Fields("+ - * / % div mod & | ^ ~ << >> sum avg")

// mysqlNumericCast matches the name of a cast that reads an ENUM or a SET as a number.
var mysqlNumericCast = regexp.MustCompile(`^cast to (\w*int|(un)?signed|decimal|double|float)`)

// mysqlStringCalls matches the names of the calls that read a BIT(n) as its bytes, and a ZEROFILL integer as its padded digits.
var mysqlStringCalls = regexp.MustCompile(`^(cast to (char|binary).*|(group_)?concat(_ws)?|.*length|like|replace|upper|lower|ord|ascii|md5)$`)

// mysqlMixedCalls matches the names of the string functions that may also take a number, as which padded digits keep their value.
var mysqlMixedCalls = regexp.MustCompile(`^(left|right|mid|substr.*|[lr]pad|[lr]?trim|reverse|repeat|locate|instr|[ul]case|regexp.*|rlike)$`)

// mysqlZeroFill matches an integer type with ZEROFILL, and captures its display width.
var mysqlZeroFill = regexp.MustCompile(`^\w*int\((\d+)\).*zerofill$`)

// formatMySQLReference restores the number of an ENUM or a SET, the bytes of a BIT(n), and the JSON subtype of MariaDB's text.
func formatMySQLReference(d *dialect.Dialect, call *logical.CallTemplate, column string, t value.Type) string {
	name := strings.ToLower(call.Name)
	isNumeric := name == "" || slices.Contains(mysqlNumericCalls, name) || mysqlNumericCast.MatchString(name) // RankValues passes no name
	switch {
	case t.Kind == value.Binary: // a binary column makes a comparison with text bytewise, and the result of UNHEX does not
		return "CAST(" + column + " AS BINARY)"
	case isJSONText(t) && slices.Contains(mysqlJSONFunctions, name): // JSON_QUERY keeps the text, but is NULL for a scalar
		return "COALESCE(JSON_QUERY(" + column + ", '$'), JSON_EXTRACT(" + column + ", '$'))"
	case t.Class() == value.Opaque && mysqlZeroFill.MatchString(t.Custom.Name) &&
		(mysqlStringCalls.MatchString(name) || mysqlMixedCalls.MatchString(name)):
		// MySQL's JSON_TABLE drops ZEROFILL.
		return fmt.Sprintf("LPAD(%[1]s, GREATEST(%[2]s, LENGTH(%[1]s)), '0')", column, mysqlZeroFill.FindStringSubmatch(t.Custom.Name)[1])
	case t.Class() == value.BitField && mysqlStringCalls.MatchString(name):
		return fmt.Sprintf("UNHEX(LPAD(HEX(%s), %d, '0'))", column, (t.Length+7)/8*2)
	case name == "find_in_set" && t.Class() == value.Enum && t.Custom.IsSet: // the result is a position in the definition
		members := make([]string, len(t.Custom.Labels))
		for i, label := range t.Custom.Labels {
			members[i] = fmt.Sprintf("IF(FIND_IN_SET(%[1]s, %[2]s), %[1]s, %[3]s)", d.QuoteText(label), column, d.QuoteText(packedNull))
		}
		return "IF(" + column + " IS NULL, NULL, CONCAT_WS(',', " + strings.Join(members, ", ") + "))"
	case isNumeric && t.Class() == value.Enum && !t.Custom.IsSet:
		labels := make([]string, len(t.Custom.Labels))
		for i, label := range t.Custom.Labels {
			labels[i] = d.QuoteText(label)
		}
		return "IF(" + column + " IS NULL, NULL, FIELD(" + column + ", " + strings.Join(labels, ", ") + "))"
	case isNumeric && t.Class() == value.Enum:
		var terms []string
		for i, label := range t.Custom.Labels {
			terms = append(terms, fmt.Sprintf("(FIND_IN_SET(%s, %s) > 0) << %d", d.QuoteText(label), column, i))
		}
		return "(" + strings.Join(terms, " | ") + ")"
	default:
		return column
	}
}

// mysqlVolatileFunctions lists the built-in functions whose results depend on more than their arguments and the snapshot.
var mysqlVolatileFunctions = strings.Fields(`rand random_bytes uuid uuid_short uuid_v4 uuid_v7 sys_guid encrypt found_rows row_count
	last_insert_id nextval lastval setval rownum get_lock release_lock release_all_locks is_free_lock is_used_lock load_file
	master_pos_wait source_pos_wait master_gtid_wait`)

// mysqlJSONFunctions lists the functions whose result MariaDB embeds in a document as JSON and not as a string.
var mysqlJSONFunctions = strings.Fields(`json_array json_array_append json_array_insert json_arrayagg json_compact json_extract json_insert
	json_merge json_merge_patch json_merge_preserve json_object json_objectagg json_query json_remove json_replace json_set`)

func describeMySQLCall(ctx context.Context, e *Engine, probe *callProbe) (description callDescription, err error) {
	if description.IsAggregate, err = e.returnsRowWithoutInput(ctx, probe); err != nil {
		return description, err
	}
	if description.ResultType, err = resolveMySQLResultType(ctx, e, probe); err != nil {
		return description, err
	}
	if e.dialect.Release.IsMariaDB() && slices.Contains(mysqlJSONFunctions, strings.ToLower(probe.Name)) {
		description.ResultType = markJSONText(description.ResultType)
	}
	if e.functions == nil {
		rows, err := e.queryStringsRecoverably(ctx, "SELECT lower(routine_name) FROM information_schema.routines "+
			"WHERE routine_type = 'FUNCTION' AND is_deterministic = 'NO' AND routine_schema <> 'sys'")
		if err != nil {
			return description, err
		}
		e.functions = map[string]functionProperties{}
		for _, name := range slices.Concat(mysqlVolatileFunctions, strings.Fields(joinLastColumn(rows))) {
			e.functions[name] = functionProperties{isVolatile: true}
		}
	}
	description.typeName = strings.ToLower(probe.dialect.TypeName(description.ResultType))
	description.IsVolatile = callsVolatileFunction(e.functions, probe.expression)
	return description, nil
}

// resolveMySQLResultType returns the type of the call of probe from the protocol's column metadata, if the driver reports that.
func resolveMySQLResultType(ctx context.Context, e *Engine, probe *callProbe) (value.Type, error) {
	query, typeName := "SELECT "+probe.expression+probe.from, ""
	var err error
	if describer, ok := e.conn.(TypeDescriber); ok {
		err = e.callWithTimeout(ctx, func(ctx context.Context) (err error) {
			typeName, err = describer.DescribeResultType(ctx, query)
			return err
		})
	} else {
		typeName, err = inferMySQLTypeName(ctx, e, query)
	}
	if err != nil {
		return value.Type{}, err
	}
	typeName = strings.ToLower(typeName)
	if signedName, isUnsigned := strings.CutPrefix(typeName, "unsigned "); isUnsigned {
		typeName = signedName + " unsigned"
	}
	switch {
	case typeName == "null":
		return value.NullType, nil
	case strings.HasSuffix(typeName, "blob") || strings.HasSuffix(typeName, "binary"):
		return value.BinaryType, nil
	case strings.HasSuffix(typeName, "int") || strings.HasSuffix(typeName, "int unsigned"):
		typeName = "bigint" + typeName[strings.Index(typeName, "int")+len("int"):] // the declared width does not bound the value
	case strings.HasSuffix(typeName, "text") || strings.HasSuffix(typeName, "char") || typeName == "enum" || typeName == "set":
		rows, err := e.queryStringsRecoverably(ctx, "SELECT COLLATION(("+query+"))")
		if err != nil {
			return value.Type{}, err
		}
		return resolveMySQLType(probe.dialect, "text", rows[0][0]), nil
	}
	return resolveMySQLType(probe.dialect, typeName, ""), nil
}
