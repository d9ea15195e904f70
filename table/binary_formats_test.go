package table_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/table"
)

// newBatch returns the record batch of a JSON array of rows.
func newBatch(rows string, fields ...arrow.Field) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	return plantest.Must(batch, err)
}

func newField(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// encodeParquet returns a Parquet file of batch, with two rows in each row group.
func encodeParquet(batch arrow.RecordBatch) string {
	var encoded bytes.Buffer
	rows := array.NewTableFromRecords(batch.Schema(), []arrow.RecordBatch{batch})
	plantest.Must(0, pqarrow.WriteTable(rows, &encoded, 2, parquet.NewWriterProperties(), pqarrow.DefaultWriterProps()))
	return encoded.String()
}

func TestParquetAndArrowTypes(t *testing.T) {
	const expected = "id string, clock string, span interval, fine string, half float, document string, spans map<string,array<interval>>, " +
		"('00000000-0000-0000-0000-0000000000ff', '23:59:59.5', -90 seconds, '0.000001001 seconds', 5.960464477539063e-08, '[1]', {'k': [1 seconds, NULL], 'l': NULL, 'm': []}) " +
		"(NULL, NULL, NULL, '0.000001 seconds', -1.5, NULL, NULL)"
	for _, path := range []string{"testdata/types.parquet", "testdata/types.arrow"} {
		assertTable(t, path, table.Options{}, expected)
		columns := plantest.Must(table.Open(path, table.Options{}, dialect.Of(dialect.DuckDB), nil)).Columns
		plantest.AssertEqual(t, columns[0].Type.String()+" "+columns[1].Type.String(), "uuid time")
		row := plantest.Must(plantest.Must(table.Open(path, table.Options{}, dialect.Of(dialect.SQLite), nil)).Rows())[0]
		plantest.AssertEqual(t, row[1].Quoted()+" "+row[2].Quoted(), "'23:59:59.5' '-90 seconds'")
	}
}

func TestSparkParquetTimes(t *testing.T) {
	const expected = "d date, t timestamp_ltz, n struct<a:array<timestamp_ltz>>, " +
		"(0001-01-01, 0001-01-01 05:00:00, ([0001-01-01 00:00:00])) (1500-03-01, 1500-03-01 05:00:00, ([1500-03-01 00:00:00])) " +
		"(1582-10-15, 1582-10-15 05:00:00, ([1582-10-15 00:00:00])) (9999-12-31, 9999-12-31 05:00:00, ([9999-12-31 00:00:00]))"
	assertTable(t, "testdata/spark_corrected.parquet", table.Options{}, expected)
	assertTable(t, "testdata/spark_legacy.parquet", table.Options{}, expected)
	assertReadError(t, "testdata/spark_legacy_tokyo.parquet", table.Options{}, "column t", "legacy calendar", "Asia/Tokyo")
}

func TestSparkParquetIntervals(t *testing.T) {
	const sparkSchema = `{"type":"struct","fields":[{"name":"a","type":{"type":"array","elementType":"interval day to second"}},{"name":"m","type":"interval year"}]}`
	batch := newBatch(`[{"a":[1500000],"m":24}]`, newField("a", arrow.ListOf(arrow.PrimitiveTypes.Int64)), newField("m", arrow.PrimitiveTypes.Int32))
	var encoded bytes.Buffer
	writer := plantest.Must(pqarrow.NewFileWriter(batch.Schema(), &encoded, nil, pqarrow.DefaultWriterProps()))
	plantest.Must(0, errors.Join(writer.AppendKeyValueMetadata("org.apache.spark.sql.parquet.row.metadata", sparkSchema), writer.Write(batch), writer.Close()))
	assertTable(t, plantest.WriteTempFile(t, "t.parquet", encoded.String()), table.Options{}, "a array<interval>, m interval, ([1.5 seconds], 24 months)")
}

func TestPageCodecs(t *testing.T) {
	codecs := compress.Codecs
	for _, id := range []compress.Compression{codecs.Snappy, codecs.Gzip, codecs.Brotli, codecs.Zstd, codecs.Lz4, codecs.Lz4Raw} {
		codec, page := plantest.Must(compress.GetCodec(id)), bytes.Repeat([]byte("page"), 20)
		plantest.AssertEqual(t, len(plantest.Must(compress.Decode(codec, []byte{}, nil))), 0)
		plantest.AssertEqual(t, plantest.Must(compress.Decode(codec, make([]byte, len(page)), codec.Encode(nil, page))), page)
	}
	_, err := compress.Decode(plantest.Must(compress.GetCodec(codecs.Snappy)), nil, binary.AppendUvarint(nil, 1<<30))
	plantest.AssertErrorContains(t, err, "exceeds the limit")
}

func TestParquetNestingLimit(t *testing.T) {
	for depth, opens := range map[int]bool{200: true, 201: false} {
		nested := arrow.PrimitiveTypes.Int32
		for range depth {
			nested = arrow.StructOf(newField("a", nested))
		}
		_, err := readTable(plantest.WriteTempFile(t, "t.parquet", encodeParquet(newBatch(`[{}]`, newField("a", nested)))), table.Options{})
		plantest.AssertEqual(t, err == nil, opens)
	}
}

func TestArrowFormats(t *testing.T) {
	const batchCount = 70
	batch := newBatch("["+strings.Repeat(`{"n":1},`, 999)+`{"n":2}]`, newField("n", arrow.PrimitiveTypes.Int8))
	var file, stream bytes.Buffer
	fileWriter, streamWriter := plantest.Must(ipc.NewFileWriter(&file, ipc.WithSchema(batch.Schema()))), ipc.NewWriter(&stream, ipc.WithSchema(batch.Schema()))
	for range batchCount {
		plantest.Must(0, fileWriter.Write(batch))
		plantest.Must(0, streamWriter.Write(batch))
	}
	plantest.Must(0, fileWriter.Close())
	plantest.Must(0, streamWriter.Close())
	for content, splitCount := range map[string]int{file.String(): 2, stream.String(): 1} {
		opened := plantest.Must(table.Open(plantest.WriteTempFile(t, "t.arrow", content), table.Options{}, dialect.Of(dialect.Spark), nil))
		var sum int64
		for _, row := range plantest.Must(opened.Rows()) {
			sum += row[0].Int()
		}
		plantest.AssertEqual(t, [3]int64{int64(opened.Source.SplitCount()), opened.Source.Len(), sum}, [3]int64{int64(splitCount), 1000 * batchCount, 1001 * batchCount})
		assertReadError(t, plantest.WriteTempFile(t, "t.arrow", content[:len(content)-100]), table.Options{}, "not a readable Arrow file")
	}
	assertReadError(t, plantest.WriteTempFile(t, "t.feather", "FEA1...."), table.Options{}, "Feather version 1")
}

func TestUnreadableColumnLeavesOthersReadable(t *testing.T) {
	id := newField("id", arrow.PrimitiveTypes.Int32)
	var union bytes.Buffer
	batch := newBatch(`[{"id":1,"x":[0,5]}]`, id, newField("x", arrow.SparseUnionOf([]arrow.Field{id}, []arrow.UnionTypeCode{0})))
	plantest.Must(0, ipc.NewWriter(&union, ipc.WithSchema(batch.Schema())).Write(batch))
	for reason, contents := range map[string]map[string]string{
		"--date-order": {"t.csv": "id,x\n1,01/02/2024\n"},
		"twice":        {"t.csv": "id,x,X\n1,2,3\n"},
		"sparse_union": {"t.arrows": union.String()},
		"in an earlier file": {
			"a.parquet": encodeParquet(newBatch(`[{"id":1,"x":true}]`, id, newField("x", arrow.FixedWidthTypes.Boolean))),
			"b.parquet": encodeParquet(newBatch(`[]`, id, newField("x", arrow.BinaryTypes.String))),
		},
	} {
		opened := plantest.Must(table.Open(writeDirectory(t, contents), table.Options{}, dialect.Of(dialect.Spark), nil))
		plantest.AssertEqual(t, opened.CheckColumnSupported(0), nil)
		plantest.AssertErrorContains(t, opened.CheckColumnSupported(1), reason)
		plantest.AssertEqual(t, plantest.FormatRows(plantest.Must(opened.Rows())), "(1, NULL)")
	}
}

// TestCorruptFilesDoNotPanic changes one byte of a file at a time. The result must be an error, or as many rows as the table reports.
func TestCorruptFilesDoNotPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"types.parquet", "spark_legacy.parquet", "types.arrow"} {
		original, path := plantest.Must(os.ReadFile("testdata/"+name)), plantest.WriteTempFile(t, name, "")
		for range plantest.ScaleCount(200) {
			corrupt, index := bytes.Clone(original), random.IntN(len(original))
			corrupt[index] ^= 1 << random.IntN(8)
			plantest.Must(0, os.WriteFile(path, corrupt, 0o600))
			opened, err := table.Open(path, table.Options{}, dialect.Of(dialect.Spark), nil)
			if err != nil {
				continue
			}
			rows, err := logical.ReadColumns(opened.Source, logical.AllOrdinals(len(opened.Columns)))
			if err == nil && int64(len(rows)) != opened.Source.Len() || err != nil && !strings.Contains(err.Error(), path) {
				t.Errorf("%s, byte %d: got %d of %d rows, and the error %v", name, index, len(rows), opened.Source.Len(), err)
			}
		}
	}
}
