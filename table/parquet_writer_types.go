package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json/v2"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/planlab/planlab/internal/abort"
)

// readWriterType returns a struct of the column types that Arrow or Spark stored in a Parquet file's metadata, or nil.
// Only those tell a duration from an integer. It throws an error if they are corrupt.
func readWriterType(keyValues metadata.KeyValueMetadata) arrow.DataType {
	if encoded := keyValues.FindValue("ARROW:schema"); encoded != nil {
		serialized := abort.Must(base64.RawStdEncoding.DecodeString(strings.TrimRight(*encoded, "=")))
		input := io.NewSectionReader(bytes.NewReader(serialized), 0, int64(len(serialized)))
		checkArrowMessage(input, 0)
		reader, err := ipc.NewReader(input)
		if err != nil { // the schema may have a type that the library lacks
			return nil
		}
		return arrow.StructOf(reader.Schema().Fields()...)
	}
	if text := keyValues.FindValue("org.apache.spark.sql.parquet.row.metadata"); text != nil && strings.Contains(*text, `"interval `) {
		var schema any
		abort.ThrowIfError(json.Unmarshal([]byte(*text), &schema))
		return convertSparkIntervals(schema)
	}
	return nil
}

// convertSparkIntervals converts the JSON form of a Spark type to an Arrow type that has its nesting and its
// intervals, and the null type for any other scalar.
func convertSparkIntervals(sparkType any) arrow.DataType {
	if name, ok := sparkType.(string); ok && strings.HasPrefix(name, "interval ") {
		if strings.HasSuffix(name, "year") || strings.HasSuffix(name, "month") {
			return arrow.FixedWidthTypes.MonthInterval
		}
		return arrow.FixedWidthTypes.Duration_us
	}
	object, _ := sparkType.(map[string]any)
	switch object["type"] {
	case "array":
		return arrow.ListOf(convertSparkIntervals(object["elementType"]))
	case "map":
		return arrow.MapOf(convertSparkIntervals(object["keyType"]), convertSparkIntervals(object["valueType"]))
	case "struct":
		members, _ := object["fields"].([]any)
		fields := make([]arrow.Field, len(members))
		for i, member := range members {
			field, _ := member.(map[string]any)
			fields[i].Type = convertSparkIntervals(field["type"])
		}
		return arrow.StructOf(fields...)
	default:
		return arrow.Null
	}
}
