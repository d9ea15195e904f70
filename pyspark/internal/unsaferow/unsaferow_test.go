package unsaferow

import (
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/plantest"
)

func TestDecodeRows(t *testing.T) {
	rowType := plantest.Must(ParseType([]byte(`{"type": "struct", "fields": [
		{"name": "a", "type": "integer"}, {"name": "b", "type": "string collate UNICODE"}, {"name": "c", "type": "decimal(20,1)"},
		{"name": "d", "type": {"type": "udt", "sqlType": {"type": "array", "elementType": "short"}}}, {"name": "e", "type": "double"}]}`)))
	data := plantest.Must(hex.DecodeString(strings.Join(strings.Fields(`00000058
		1000000000000000 feffffff00000000 0200000030000000 0100000038000000 1800000040000000 0000000000000000
		6869000000000000 f100000000000000 0300000000000000 0200000000000000 0500 0000 ffff 0000`), "")))
	rows := plantest.Must(DecodeRows(append(data, data...), rowType.Fields()))
	plantest.AssertEqual(t, len(rows), 2)
	plantest.AssertEqual(t, rows[1].String(), "(-2, 'hi', -1.5, [5, NULL, -1], NULL)")

	for length := 1; length < len(data); length++ {
		if _, err := DecodeRows(data[:length], rowType.Fields()); !errors.Is(err, ErrMalformed) {
			t.Errorf("a prefix of %d bytes: got error %v, expected ErrMalformed", length, err)
		}
	}
}

func TestParseTypeRejectsUnsupportedTypes(t *testing.T) {
	_, err := ParseType([]byte(`{"type": "map", "keyType": "long", "valueType": "variant"}`))
	if _, ok := errors.AsType[*logical.UnmodelledError](err); !ok {
		t.Errorf("got error %v, expected an UnmodelledError", err)
	}
}
