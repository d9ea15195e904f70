package sqlengine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// hashing holds an engine's SQL for checksums. In each template, {} is the operand.
type hashing struct {
	// hash converts text to the first 60 bits of the SHA-256 of its UTF-8 bytes, as a number that can be summed without overflow.
	hash string
	// toPosition converts the result of hash to a 64-bit integer.
	toPosition string
	// divide is the operator of integer division.
	divide string
	// concatenate joins texts. The result is NULL if any of them is.
	concatenate func(texts ...string) string
	// These convert a value to text. trimFraction takes the text of a decimal or a timestamp that has a fraction.
	text, float, anyDecimal, trimFraction, binary, localTime, instant, native string
}

func joinWithBars(texts ...string) string { return "(" + strings.Join(texts, " || ") + ")" }

func fillTemplate(template, operand string) string {
	return strings.ReplaceAll(template, "{}", operand)
}

// formatValueText returns the text of the non-NULL value name, of type t, in form.
func (h *hashing) formatValueText(name string, t value.Type, form engine.ChecksumForm) string {
	text := fillTemplate(h.text, name)
	switch {
	case form == engine.TextForm && t.FixedLength:
		return "rtrim(" + text + ")"
	case form == engine.BinaryForm:
		return fillTemplate(h.binary, name)
	case form == engine.LocalTimeForm:
		return fillTemplate(h.localTime, name)
	case form == engine.InstantForm:
		return fillTemplate(h.instant, name)
	case form == engine.NativeForm:
		return fillTemplate(h.native, name)
	case t.Kind == value.Bool:
		return "CASE WHEN " + name + " THEN '1' ELSE '0' END"
	case t.Kind == value.Float:
		return fillTemplate(h.float, name)
	case t.Kind == value.Decimal && t.Precision == 0:
		return fillTemplate(h.anyDecimal, name)
	case t.Kind == value.Decimal && t.Scale > 0:
		return fillTemplate(h.trimFraction, text)
	default:
		return text
	}
}

// formatHash returns the hash of columns. Free text has a length prefix, so that different rows have different texts.
func (h *hashing) formatHash(scan engine.ChecksumScan, columns []engine.ChecksumColumn) string {
	var parts []string
	for _, column := range columns {
		name := "c" + strconv.Itoa(column.Ordinal)
		text := h.formatValueText(name, scan.Query.Columns()[column.Ordinal].DataType, column.Form)
		if column.Form == engine.TextForm || column.Form == engine.NativeForm {
			text = h.concatenate(fillTemplate(h.text, "char_length("+text+")"), "':'", text)
		}
		parts = append(parts, "CASE WHEN "+name+" IS NULL THEN 'N' ELSE "+text+" END", "'|'")
	}
	return fillTemplate(h.hash, h.concatenate(parts[:len(parts)-1]...))
}

func (h *hashing) formatPosition(scan engine.ChecksumScan) string {
	if scan.HasIntegerKey {
		return "c" + strconv.Itoa(scan.Keys[0].Ordinal)
	}
	return fillTemplate(h.toPosition, h.formatHash(scan, scan.Keys))
}

func (h *hashing) formatBucketNumber(scan engine.ChecksumScan, width int64) string {
	return fmt.Sprintf("(%s %s %d)", h.formatPosition(scan), h.divide, width)
}

// maxKeyRanges is the maximum number of BETWEEN terms in a selection, each of which an engine may test on every row.
const maxKeyRanges = 256

// formatSelection returns the WHERE clause for scan.Selection. The ranges in it are redundant, and let the engine use an index.
func (h *hashing) formatSelection(scan engine.ChecksumScan) string {
	if scan.Width == 0 {
		return ""
	}
	position := h.formatPosition(scan)
	buckets := slices.DeleteFunc(slices.Clone(scan.Selection), func(b engine.Bucket) bool { return b.IsNull })
	var alternatives, numbers, ranges []string
	if len(buckets) < len(scan.Selection) {
		alternatives = append(alternatives, position+" IS NULL")
	}
	for _, bucket := range buckets {
		numbers = append(numbers, strconv.FormatInt(bucket.Number, 10))
	}
	for group := range slices.Chunk(buckets, len(buckets)/maxKeyRanges+1) {
		ranges = append(ranges, fmt.Sprintf("%s BETWEEN %d AND %d", position, group[0].Min, group[len(group)-1].Max))
	}
	if numbers != nil {
		predicate := h.formatBucketNumber(scan, scan.Width) + " IN (" + strings.Join(numbers, ", ") + ")"
		if scan.HasIntegerKey {
			predicate += " AND (" + strings.Join(ranges, " OR ") + ")"
		}
		alternatives = append(alternatives, predicate)
	}
	if alternatives == nil {
		return " WHERE 1 = 0"
	}
	return " WHERE " + strings.Join(alternatives, " OR ")
}

// SupportsChecksums implements engine.Checksummer.
func (e *Engine) SupportsChecksums() bool { return e.flavor.hashing != nil }

// prepareScan prepares q, and returns a WITH clause that defines its result as planlab_rows, with the columns c0, c1 and so on.
func (e *Engine) prepareScan(ctx context.Context, q *logical.Query) (string, error) {
	text, err := e.prepareQuery(ctx, q, nil)
	return "WITH planlab_rows (" + strings.Join(listViewColumnNames(q), ", ") + ") AS (" + text + "\n) ", err
}

// queryScan runs selectText, which reads planlab_rows and returns values of the given types.
func (e *Engine) queryScan(ctx context.Context, q *logical.Query, selectText string, types ...value.Type) ([]value.Row, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	with, err := e.prepareScan(ctx, q)
	if err != nil {
		return nil, err
	}
	expected := make([]value.Field, len(types))
	for i, t := range types {
		expected[i].Type = t
	}
	result, err := e.queryReadOnly(ctx, with+selectText, expected, true)
	if err != nil {
		return nil, err
	}
	return result.Rows, nil
}

// MeasureKeys implements engine.Checksummer.
func (e *Engine) MeasureKeys(ctx context.Context, scan engine.ChecksumScan, maxRows int64) (engine.Bucket, error) {
	count := fmt.Sprintf("SELECT count(*) FROM (SELECT 1 AS one FROM planlab_rows LIMIT %d) planlab_limited", maxRows)
	rows, err := e.queryScan(ctx, scan.Query, count, value.BigIntType)
	if err != nil {
		return engine.Bucket{}, err
	}
	all := engine.Bucket{RowCount: rows[0][0].Int(), Max: engine.MaxHashPosition}
	if !scan.HasIntegerKey {
		return all, nil
	}
	extremes := fillTemplate("SELECT min({}), max({}) FROM planlab_rows", e.flavor.hashing.formatPosition(scan))
	if rows, err = e.queryScan(ctx, scan.Query, extremes, value.BigIntType, value.BigIntType); err == nil {
		all.Min, all.Max = rows[0][0].Int(), rows[0][1].Int()
	}
	return all, err
}

// ComputeChecksums implements engine.Checksummer.
func (e *Engine) ComputeChecksums(ctx context.Context, scan engine.ChecksumScan, width int64) ([]engine.Bucket, error) {
	h := e.flavor.hashing
	extremes := "0, 0" // a hash is too costly to compute again
	if scan.HasIntegerKey {
		extremes = fillTemplate("min({}), max({})", h.formatPosition(scan))
	}
	sum := fmt.Sprintf("sum(coalesce(%s, %d))", h.formatHash(scan, scan.Columns), scan.Salt)
	text := fmt.Sprintf("SELECT %s, %s, count(*), %s FROM planlab_rows%s GROUP BY 1",
		h.formatBucketNumber(scan, width), extremes, sum, h.formatSelection(scan))
	rows, err := e.queryScan(ctx, scan.Query, text, append(slices.Repeat([]value.Type{value.BigIntType}, 4), value.NumericType)...)
	buckets := make([]engine.Bucket, len(rows))
	for i, row := range rows {
		bucket := engine.Bucket{IsNull: row[0].IsNull(), RowCount: row[3].Int(), Sum: row[4].String()}
		switch {
		case bucket.IsNull:
		case scan.HasIntegerKey:
			bucket.Number, bucket.Min, bucket.Max = row[0].Int(), row[1].Int(), row[2].Int()
		default:
			bucket.Number, bucket.Min, bucket.Max = row[0].Int(), row[0].Int()*width, row[0].Int()*width+width-1
		}
		buckets[i] = bucket
	}
	return buckets, err
}

// SpoolSelection implements engine.Checksummer.
func (e *Engine) SpoolSelection(ctx context.Context, scan engine.ChecksumScan) (logical.Source, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	with, err := e.prepareScan(ctx, scan.Query)
	if err != nil {
		return nil, err
	}
	return e.spoolResult(ctx, scan.Query, with+"SELECT * FROM planlab_rows"+e.flavor.hashing.formatSelection(scan))
}
