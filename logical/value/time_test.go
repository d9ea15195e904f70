package value_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/planlab/planlab/logical/value"
)

func TestParseDateTime(t *testing.T) {
	for text, expected := range map[string]string{
		"2024-3-1":                         "date 2024-03-01",
		"0001-01-01 00:00:00.000000001":    "timestamp 0001-01-01 00:00:00.000000001",
		"9999-12-31T23:59:59.999999999000": "timestamp 9999-12-31 23:59:59.999999999",
		"2024-11-03 08:00:00+02":           "timestamp_ltz 2024-11-03 06:00:00",
		"2024-11-03T08:00:00.5-0530":       "timestamp_ltz 2024-11-03 13:30:00.5",
		"1799-12-31 19:03:58-04:56:02":     "timestamp_ltz 1800-01-01 00:00:00",
		"2024-07-01 12:00 Europe/Paris":    "timestamp_ltz 2024-07-01 10:00:00",
		"2024-01-01 00:00:00.1234567891":   "invalid",
		"2024-01-01 00:00:00+25":           "invalid",
		"2024-01-01 00:00:00 No/Where":     "invalid",
		"2023-02-29":                       "invalid",
	} {
		actual := "invalid"
		if v, ok := value.ParseDateTime(text); ok {
			actual = v.Kind().String() + " " + v.String()
		}
		if actual != expected {
			t.Errorf("ParseDateTime(%q) = %s, expected %s", text, actual, expected)
		}
	}
}

func TestTimesKeepNanosecondsAndKind(t *testing.T) {
	properties := gopter.NewProperties(gopter.DefaultTestParametersWithSeed(1))
	nanos := gen.OneGenOf(gen.IntRange(0, 999), gen.OneConstOf(0, 1, 999))
	kinds := gen.OneConstOf(value.Timestamp, value.Instant)
	properties.Property("order, key, encoding and time.Time agree", prop.ForAll(func(micros int64, x, y int, xKind, yKind value.Kind) bool {
		a, b := value.NewTime(xKind, micros, x), value.NewTime(yKind, micros, y)
		order := cmp.Or(cmp.Compare(xKind, yKind), cmp.Compare(x, y))
		decoded, rest, err := value.Decode(string(a.AppendEncoded(nil)))
		return a.Kind() == xKind && a.Nanos() == x && err == nil && rest == "" && decoded.Equal(a) &&
			value.Bytewise.Compare(a, b) == order && a.Equal(b) == (order == 0) &&
			bytes.Equal(value.Bytewise.AppendKey(nil, a), value.Bytewise.AppendKey(nil, b)) == (order == 0) &&
			value.InstantOf(a.Time()).Equal(value.NewTime(value.Instant, micros, x))
	}, gen.Int64Range(-1<<60, 1<<60), nanos, nanos, kinds, kinds))
	properties.TestingRun(t)
}

func TestInstantsAroundTransitionsDisplayDistinctly(t *testing.T) {
	zone, _ := value.ParseZone("America/New_York")
	for _, day := range []time.Time{time.Date(2024, 3, 10, 0, 0, 0, 0, time.UTC), time.Date(2024, 11, 3, 0, 0, 0, 0, time.UTC)} {
		for step := range 48 {
			instant := value.InstantOf(day.Add(time.Duration(step) * 30 * time.Minute))
			text := instant.ForDisplay(zone).String()
			if parsed, _ := value.ParseDateTime(text); !parsed.ToInstant(zone).Equal(instant) {
				t.Errorf("%s is displayed as %s, which is read as %s", instant, text, parsed.ToInstant(zone))
			}
		}
	}
}

func TestEncodingOfCheckpointFormat1(t *testing.T) {
	row := value.Row{
		value.NewTimestamp(1), value.NewDecimal(1, 2), value.NewText("a"), value.NewBinary("b"),
		value.NewList(value.Array, nil), value.NewList(value.Map, nil), value.NewList(value.Struct, nil),
	}
	const expected = "07" + "850100000000000000" + "880100000000000000" + "070161" + "080162" + "0a00" + "0b00" + "0c00"
	if actual := hex.EncodeToString(row.AppendEncoded(nil)); actual != expected {
		t.Errorf("encoding = %s, expected %s", actual, expected)
	}
}

func TestTypeStringShowsParameters(t *testing.T) {
	for expected, dataType := range map[string]value.Type{
		"timestamp":               value.TimestampType,
		"timestamp(0)":            value.TimestampType.WithFractionDigits(0),
		"array<timestamp_ltz(9)>": value.ArrayType(value.InstantType.WithFractionDigits(9)),
		"tinyint unsigned":        value.UnsignedType(8),
		"bigint unsigned":         value.UnsignedType(64),
		"binary(4)":               {Kind: value.Binary, Length: 4, FixedLength: true},
		"varbinary(4)":            {Kind: value.Binary, Length: 4},
	} {
		if actual := dataType.String(); actual != expected {
			t.Errorf("String() = %s, expected %s", actual, expected)
		}
	}
}
