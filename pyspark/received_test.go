package pyspark

import (
	"encoding/json/jsontext"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
)

func TestDecodePythonValue(t *testing.T) {
	const readings = `["2024-10-27T02:30:00.000007", 1729992600000007]`
	for _, test := range []struct {
		text     string
		dataType value.Type
		expected string
	}{
		{`-9223372036854775808`, value.BigIntType, "-9223372036854775808"},
		{`"nan"`, value.DoubleType, "NaN"},
		{`"0"`, value.DecimalType(5, 2), "0.00"},
		{`"0999-01-31"`, value.DateType, "0999-01-31"},
		{readings, value.TimestampType, "2024-10-27 02:30:00.000007"},
		{readings, value.InstantType, "2024-10-27 01:30:00.000007"},
		{`[[true, null], []]`, value.ArrayType(value.ArrayType(value.BoolType)), "[[true, NULL], []]"},
		{`"a\ufffd"`, value.TextType, errLossyResult.Error()},
		{`"DenseVector([1.0])"`, value.ArrayType(value.DoubleType), errLossyResult.Error()},
		{`[1, 2]`, value.NestedType(value.Struct, value.Field{Type: value.IntType}), "a struct has 2 values, expected 1"},
	} {
		v, err := decodePythonValue(jsontext.NewDecoder(strings.NewReader(test.text)), test.dataType)
		actual := v.String()
		if err != nil {
			actual = err.Error()
		}
		plantest.AssertEqual(t, actual, test.expected)
	}
}
