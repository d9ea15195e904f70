package table_test

import (
	"encoding/binary"
	"encoding/json/v2"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/table"
)

const basicProtocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`

func formatProtocol(feature string) string {
	return fmt.Sprintf(`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[%q]}}`, feature)
}

// formatMetadata returns a metaData action. fields and partitionColumns are the items of JSON arrays.
func formatMetadata(fields, partitionColumns, mappingMode string) string {
	schema := plantest.Must(json.Marshal(`{"type":"struct","fields":[` + fields + `]}`))
	return fmt.Sprintf(`{"metaData":{"format":{"provider":"parquet"},"schemaString":%s,"partitionColumns":[%s],"configuration":{"delta.columnMapping.mode":%q}}}`,
		schema, partitionColumns, mappingMode)
}

var integerMetadata = formatMetadata(`{"name":"n","type":"integer"}`, "", "none")

func formatLogPath(version int, suffix string) string {
	return fmt.Sprintf("_delta_log/%020d.%s", version, suffix)
}

// writeDeltaTable returns a directory with files, and with each of commits as the next version from 0 on.
func writeDeltaTable(t *testing.T, files map[string]string, commits ...string) string {
	contents := map[string]string{}
	for version, commit := range commits {
		contents[formatLogPath(version, "json")] = commit
	}
	maps.Copy(contents, files)
	return writeDirectory(t, contents)
}

func encodeIntegers(numbers ...int) string {
	rows := make([]string, len(numbers))
	for i, n := range numbers {
		rows[i] = fmt.Sprintf(`{"n":%d}`, n)
	}
	return encodeParquet(newBatch("["+strings.Join(rows, ",")+"]", newField("n", arrow.PrimitiveTypes.Int32)))
}

// encodeCheckpoint returns a Parquet file with a row for each of actions.
func encodeCheckpoint(actions ...string) string {
	text := arrow.BinaryTypes.String
	path, textMap := newField("path", text), arrow.MapOf(text, text)
	rows := strings.Replace(strings.Join(actions, ","), `{"delta.columnMapping.mode":"none"}`, "[]", 1)
	return encodeParquet(newBatch("["+rows+"]",
		newField("add", arrow.StructOf(path, newField("partitionValues", textMap), newField("stats", text))),
		newField("remove", arrow.StructOf(path)), newField("sidecar", arrow.StructOf(path)),
		newField("protocol", arrow.StructOf(newField("minReaderVersion", arrow.PrimitiveTypes.Int32))),
		newField("metaData", arrow.StructOf(newField("schemaString", text), newField("partitionColumns", arrow.ListOf(text)), newField("configuration", textMap)))))
}

func TestDeltaLogReplay(t *testing.T) {
	metadata := formatMetadata(`{"name":"day","type":"date"},{"name":"n","type":"long"},{"name":"code","type":"string"},{"name":"added","type":"double"}`, `"day","code"`, "none")
	root := writeDeltaTable(t,
		map[string]string{"old.parquet": encodeIntegers(1, 2), "a b%/new.parquet": encodeIntegers(2), "z.parquet": encodeIntegers(3), "uncommitted.parquet": encodeIntegers(4)},
		basicProtocol+"\n"+metadata+"\n"+`{"add":{"path":"old.parquet","partitionValues":{"day":"2024-03-01","code":"007"}}}`,
		`{"commitInfo":{"operation":"DELETE"}}`+"\n"+`{"add":{"path":"a%20b%25/new.parquet","partitionValues":{"day":"2024-03-01","code":"007"}}}`,
		`{"add":{"path":"z.parquet","partitionValues":{"day":null,"code":""}}}`)
	removal := fmt.Sprintf(`{"remove":{"path":"file://%s/old.parquet"}}`, root)
	plantest.Must(0, os.WriteFile(filepath.Join(root, formatLogPath(3, "json")), []byte(removal), 0o600))
	assertTable(t, root, table.Options{}, "day date, n bigint, code string, added double, (2024-03-01, 2, '007', NULL) (NULL, 3, NULL, NULL)")
	assertTable(t, writeDeltaTable(t, nil, basicProtocol+integerMetadata), table.Options{}, "n int, ")
}

func TestDeltaCheckpoints(t *testing.T) {
	const addA, addB, uuid = `{"add":{"path":"a"}}`, `{"add":{"path":"b"}}`, "80a083e8-7026-4e79-81be-64bd76c43a11"
	whole := encodeCheckpoint(basicProtocol, integerMetadata, addA, addB, `{"remove":{"path":"gone"}}`)
	for name, files := range map[string]map[string]string{
		"classic": {formatLogPath(10, "checkpoint.parquet"): whole},
		"multi-part": {
			formatLogPath(10, "checkpoint.0000000001.0000000002.parquet"): encodeCheckpoint(basicProtocol, addA),
			formatLogPath(10, "checkpoint.0000000002.0000000002.parquet"): encodeCheckpoint(integerMetadata, addB),
		},
		"incomplete": {
			formatLogPath(10, "checkpoint.parquet"): whole, formatLogPath(11, "checkpoint.parquet"): "",
			formatLogPath(11, "checkpoint.0000000001.0000000002.parquet"): encodeCheckpoint(basicProtocol, integerMetadata),
		},
		"sidecar": {
			formatLogPath(10, "checkpoint."+uuid+".json"): formatProtocol("v2Checkpoint") + integerMetadata + `{"sidecar":{"path":"s.parquet"}}`,
			"_delta_log/_sidecars/s.parquet":              encodeCheckpoint(addA, addB),
		},
	} {
		t.Run(name, func(t *testing.T) {
			maps.Copy(files, map[string]string{"b": encodeIntegers(2), "c": encodeIntegers(3), formatLogPath(11, "json"): `{"remove":{"path":"a"}}{"add":{"path":"c"}}`})
			assertTable(t, writeDeltaTable(t, files), table.Options{}, "n int, (2) (3)")
		})
	}
}

func TestDeltaDeletionVectors(t *testing.T) {
	// The descriptor's UUID and its file name are the example of the Delta protocol.
	const (
		vectorPath = "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
		stored     = `{"storageType":"u","pathOrInlineDv":"ab^-aqEH.-t@S}K{vb[*k^","offset":1,"sizeInBytes":36,"cardinality":2}`
		inline     = `{"storageType":"i","pathOrInlineDv":"^Bg9^0rr910000000000iXQKl0rr91000005c8Xg00000","sizeInBytes":34,"cardinality":1}`
	)
	bitmap := append(binary.LittleEndian.AppendUint32(nil, 1681511377), plantest.Must(roaring64.BitmapOf(1, 4).ToBytes())...)
	vector := binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(bitmap))), bitmap...), crc32.ChecksumIEEE(bitmap))
	files := map[string]string{"a": encodeIntegers(0, 1, 2, 3, 4, 5), vectorPath: string(vector)}
	commits := []string{
		formatProtocol("deletionVectors") + integerMetadata + `{"add":{"path":"a"}}`,
		`{"remove":{"path":"a"}}{"add":{"path":"a","deletionVector":` + inline + `}}`,
		`{"add":{"path":"a","deletionVector":` + stored + `}}{"remove":{"path":"a","deletionVector":` + inline + `}}`,
	}
	assertTable(t, writeDeltaTable(t, files, commits[:2]...), table.Options{}, "n int, (1) (2) (3) (4) (5)")
	root := writeDeltaTable(t, files, commits...)
	assertTable(t, root, table.Options{}, "n int, (0) (2) (3) (5)")
	plantest.AssertEqual(t, plantest.Must(table.Open(root, table.Options{}, dialect.Of(dialect.Spark), nil)).Source.Len(), 4)

	files["a"] = encodeIntegers(0, 1)
	assertReadError(t, writeDeltaTable(t, files, commits...), table.Options{}, "has the index 4")
	vector[len(vector)-6]++
	files[vectorPath] = string(vector)
	assertReadError(t, writeDeltaTable(t, files, commits...), table.Options{}, "wrong checksum")
}

func TestDeltaColumnMapping(t *testing.T) {
	newStoredField := func(id int, fieldType arrow.DataType) arrow.Field {
		field := newField(fmt.Sprint("col-", id), fieldType)
		field.Metadata = arrow.NewMetadata([]string{"PARQUET:field_id"}, []string{fmt.Sprint(id)})
		return field
	}
	integer := arrow.PrimitiveTypes.Int32
	files := map[string]string{"a": encodeParquet(newBatch(`[{"col-1":1,"col-2":[{"col-3":3,"col-4":4},null],"col-5":{"col-6":6}},{}]`,
		newStoredField(1, integer), newStoredField(2, arrow.ListOf(arrow.StructOf(newStoredField(3, integer), newStoredField(4, integer)))),
		newStoredField(5, arrow.StructOf(newStoredField(6, integer)))))}
	for mode, prefix := range map[string]string{"name": "col", "id": "other"} {
		formatField := func(name string, id int, fieldType string) string {
			return fmt.Sprintf(`{"name":%q,"type":%s,"metadata":{"delta.columnMapping.id":%d,"delta.columnMapping.physicalName":"%s-%[3]d"}}`, name, fieldType, id, prefix)
		}
		formatStruct := func(fields string) string { return `{"type":"struct","fields":[` + fields + `]}` }
		fields := []string{
			formatField("items", 2, `{"type":"array","elementType":`+formatStruct(formatField("added", 7, `"string"`)+","+formatField("renamed", 4, `"decimal(12,1)"`))+"}"),
			formatField("replaced", 5, formatStruct(formatField("added", 8, `"integer"`))), formatField("widened", 1, `"double"`), formatField("key", 9, `"boolean"`),
		}
		commit := formatProtocol("columnMapping") + formatMetadata(strings.Join(fields, ","), `"key"`, mode) + `{"add":{"path":"a","partitionValues":{"` + prefix + `-9":"true"}}}`
		assertTable(t, writeDeltaTable(t, files, commit), table.Options{},
			"items array<struct<added:string,renamed:decimal(12,1)>>, replaced struct<added:int>, widened double, key boolean, "+
				"([(NULL, 4.0), NULL], (NULL), 1.0, true) (NULL, NULL, NULL, true)")
	}
}

func TestDeltaRefusals(t *testing.T) {
	const add = `{"add":{"path":"a"}}`
	files := map[string]string{"a": encodeIntegers(1)}
	for reason, commit := range map[string]string{
		`reader feature "catalogManaged"`: formatProtocol("catalogManaged") + integerMetadata,
		"reader version 4":                `{"protocol":{"minReaderVersion":4}}` + integerMetadata,
		"no protocol action":              integerMetadata,
		"no metaData action":              basicProtocol,
		"action 3":                        basicProtocol + integerMetadata + `{"add":{"pa`,
		"truncated":                       "",
		"only local files":                basicProtocol + integerMetadata + `{"add":{"path":"s3://bucket/a"}}`,
		"missing.parquet":                 basicProtocol + integerMetadata + `{"add":{"path":"missing.parquet"}}`,
		`Delta type "variant"`:            formatProtocol("variantType") + formatMetadata(`{"name":"v","type":"variant"}`, "", "none") + add,
		"schema of type date":             basicProtocol + formatMetadata(`{"name":"n","type":"date"}`, "", "none") + add,
		"no field IDs":                    formatProtocol("columnMapping") + formatMetadata(`{"name":"n","type":"integer","metadata":{"delta.columnMapping.id":1}}`, "", "id") + add,
		`partition value "x"`:             basicProtocol + formatMetadata(`{"name":"k","type":"integer"}`, `"k"`, "none") + `{"add":{"path":"a","partitionValues":{"k":"x"}}}`,
	} {
		assertReadError(t, writeDeltaTable(t, files, commit), table.Options{}, reason)
	}
	files[formatLogPath(2, "json")] = add
	assertReadError(t, writeDeltaTable(t, files, basicProtocol+integerMetadata), table.Options{}, "lacks the commit of version 1")
}
