package table_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/plantest"
	"github.com/planlab/planlab/table"
)

var scalarTypes = []value.Type{
	value.BoolType, value.TinyIntType, value.SmallIntType, value.IntType, value.BigIntType,
	value.UnsignedType(8), value.UnsignedType(16), value.UnsignedType(32), value.UnsignedType(64),
	value.RealType, value.DoubleType, value.DecimalType(9, 2), value.DecimalType(38, 20), value.DecimalType(38, 0),
	value.TextType, value.BinaryType, {Kind: value.Binary, FixedLength: true, Length: 3},
	value.DateType, value.TimestampType, value.InstantType,
	value.TimestampType.WithFractionDigits(9), value.InstantType.WithFractionDigits(9), value.IntervalType,
}

// textSamples are groups of texts that a reader could take for one other type, or alter.
var textSamples = [][]string{
	{"1", "2", "007", "-5"},
	{"1.5", "1.50", "1e-05", "NaN", "-inf"},
	{"true", "TRUE", "false"},
	{"2024-03-01", "2024-03-01 10:00:00", "2024-03-01T10:00:00.000Z"},
	{"01/02/2024", "25/12/55", "101,102", "1,2", "2 Jan 2024", "1 200"},
	{"", " ", "NULL", `\N`, "a\r\nb", "a\nb", "\r", `"`, `"a"`, "a;b", "a|b", "a\tb", " a ", "\ufeffa", "a\x00b", "Čeněk 😀"},
	{"=1+1", "'=1+1", "'-5", "@name", "+49 123", "-", "x'00'", "[1]", `{"a":1}`},
}

// tableGenerator generates types and values from one seed.
type tableGenerator struct{ *rand.Rand }

func (g tableGenerator) pick[T any](choices ...T) T { return choices[g.IntN(len(choices))] }

// generateNestedType returns leaf inside depth levels of arrays, maps and structs.
func (g tableGenerator) generateNestedType(leaf value.Type, depth int) value.Type {
	if depth == 0 {
		return leaf
	}
	item := g.generateNestedType(leaf, depth-1)
	return g.pick(value.ArrayType(item), value.MapType(g.pick(value.TextType, value.IntType), item),
		value.NestedType(value.Struct, value.Field{Name: "y", Type: item}, value.Field{Name: "x", Type: g.pick(scalarTypes...)}))
}

func (g tableGenerator) generateValue(t value.Type, texts []string) value.Value {
	if g.IntN(6) == 0 {
		return value.Value{}
	}
	if !t.IsNested() {
		return g.generateScalar(t, texts)
	}
	itemCount := len(t.Fields())
	if t.Kind != value.Struct {
		itemCount *= g.IntN(3)
	}
	items := make([]value.Value, itemCount)
	for i := range items {
		switch {
		case t.Kind != value.Map || i%2 == 1:
			items[i] = g.generateValue(t.ItemType(i), texts)
		case t.ItemType(0).Kind == value.Text:
			items[i] = value.NewText(fmt.Sprint("key", i))
		default:
			items[i] = value.NewInt(int64(i))
		}
	}
	return value.NewList(t.Kind, items)
}

func (g tableGenerator) generateScalar(t value.Type, texts []string) value.Value {
	switch t.Kind {
	case value.Bool:
		return value.NewBool(g.IntN(2) == 0)
	case value.Int:
		minimum, maximum := t.IntRange()
		return value.NewInt(g.pick(minimum, maximum, 0, g.Int64N(maximum)))
	case value.Float:
		f := g.pick(0.1, 1, -2.5, 1e-7, 1e15, 1e22, 4000000001, g.NormFloat64(), math.Float64frombits(g.Uint64()), math.NaN(), math.Inf(-1))
		if t.Bits == 32 {
			f = float64(float32(f))
		}
		return value.NewFloat(f)
	case value.Decimal:
		digits := g.pick("0", "100", "-1234567", strings.Repeat("9", int(t.Precision)))
		if t.Unsigned {
			digits = g.pick("0", "100", "18446744073709551615")
		}
		v, _ := value.ParseDecimal(fmt.Sprint(digits, "e-", t.Scale))
		return v
	case value.Text:
		return value.NewText(g.pick(texts...))
	case value.Binary:
		return value.NewBinary(string([]byte{byte(g.Uint32()), 0, 0xff}[:cmp.Or(int(t.Length), g.IntN(4))]))
	case value.Date:
		return value.NewDate(g.pick(0, -719162, 2932896, g.Int64N(30000)))
	case value.Interval:
		return value.NewInterval(value.Span{Months: g.Int64N(3) - 1, Days: g.Int64N(3) - 1, Micros: g.Int64N(1e10) - 5e9})
	default:
		nanos := 0
		if t.FractionDigits() == 9 {
			nanos = g.pick(0, 1, 999)
		}
		return value.NewTime(t.Kind, g.pick(0, -1, g.Int64N(4e15)-2e15), nanos)
	}
}

// changeValue returns a value of type t that differs from v as little as the type allows.
func (g tableGenerator) changeValue(v value.Value, t value.Type) value.Value {
	switch {
	case v.IsNull():
		for v.IsNull() {
			v = g.generateValue(t, []string{""})
		}
		return v
	case g.IntN(8) == 0 || t.IsNested() && len(v.Items()) == 0:
		return value.Value{}
	case t.IsNested():
		items := slices.Clone(v.Items())
		index := len(items) - 1 // in a map, a value and not a key
		if t.Kind != value.Map {
			index = g.IntN(len(items))
		}
		items[index] = g.changeValue(items[index], t.ItemType(index))
		return value.NewList(t.Kind, items)
	default:
		return changeScalar(v, t)
	}
}

func changeScalar(v value.Value, t value.Type) value.Value {
	switch t.Kind {
	case value.Float:
		f := v.Float()
		switch {
		case math.IsNaN(f):
			return value.NewFloat(0)
		case t.Bits == 32:
			return value.NewFloat(float64(math.Nextafter32(float32(f), float32(math.Inf(-int(math.Copysign(1, f)))))))
		default:
			return value.NewFloat(math.Nextafter(f, math.Inf(-int(math.Copysign(1, f)))))
		}
	case value.Decimal:
		return value.AddDecimals(v, value.NewDecimal(int64(cmp.Or(-v.Sign(), 1)), int(t.Scale)))
	case value.Text:
		return value.NewText(v.Text() + " ")
	case value.Binary:
		if v.Text() == "" {
			return value.NewBinary("\x00")
		}
		return value.NewBinary(string([]byte{v.Text()[0] ^ 1}) + v.Text()[1:])
	case value.Interval:
		return value.NewInterval(v.Span().AddMultiple(value.Span{Micros: 1}, 1))
	case value.Timestamp, value.Instant:
		if t.FractionDigits() == 9 {
			return value.NewTime(t.Kind, v.Micros(), v.Nanos()^1)
		}
		return value.NewTime(t.Kind, v.Micros()+1, 0)
	case value.Date:
		return value.NewDate(v.Int() - int64(cmp.Or(cmp.Compare(v.Int(), 0), 1)))
	default:
		return v.WithInt(v.Int() ^ 1)
	}
}

// generateTables returns a table with a column that holds leaf, and the same table with one cell of that column changed.
func generateTables(seed uint64, leaf value.Type) (original, changed *logical.Table) {
	g := tableGenerator{rand.New(rand.NewPCG(seed, 0))}
	original = &logical.Table{Columns: []logical.TableColumn{{Name: g.pick("a", "1", "a;b", "=a"), Type: g.generateNestedType(leaf, g.pick(0, 0, 1, 2))}}}
	for i := range g.IntN(3) {
		original.Columns = append(original.Columns, logical.TableColumn{Name: fmt.Sprint("c", i), Type: g.pick(scalarTypes...)})
	}
	rows := make([]value.Row, 1+g.IntN(4))
	for _, c := range original.Columns {
		texts := g.pick(textSamples...)
		for i := range rows {
			rows[i] = append(rows[i], g.generateValue(c.Type, texts))
		}
	}
	changedRows, index := slices.Clone(rows), g.IntN(len(rows))
	changedRows[index] = slices.Clone(rows[index])
	changedRows[index][0] = g.changeValue(rows[index][0], original.Columns[0].Type)
	return original.WithRows(rows), original.WithRows(changedRows)
}

// writeSide writes a table exactly in the format of an extension and opens it. With no extension the side is the table itself.
func writeSide(t *testing.T, input *logical.Table, extension string) diff.Side {
	t.Helper()
	if extension == "" {
		return diff.Side{Table: input}
	}
	path := filepath.Join(t.TempDir(), "t"+extension)
	rows := table.Rows{Columns: table.NewOperand("", input).Columns, Source: input.Source}
	if err := table.Write(path, rows, table.WriteOptions{ExactCSV: true}); err != nil {
		t.Fatal(err)
	}
	return openSide(t, path)
}

func openSide(t *testing.T, path string) diff.Side {
	t.Helper()
	input, err := table.Open(path, table.Options{}, dialect.Of(dialect.DuckDB), nil)
	if err != nil {
		t.Fatal(err)
	}
	return diff.Side{Name: path, Table: input}
}

// checkVerdict compares two sides as the diff command does, in both orders.
func checkVerdict(t *testing.T, a, b diff.Side, expected diff.Verdict) {
	t.Helper()
	matchTypes := func(own, other diff.Side) diff.Side {
		own.Table = cmp.Or(plantest.Must(table.OpenMatchingTypes(table.NewOperand(own.Name, own.Table),
			table.NewOperand(other.Name, other.Table), table.Options{}, dialect.Of(dialect.DuckDB))), own.Table)
		return own
	}
	a, b = matchTypes(a, b), matchTypes(b, a)
	for range 2 {
		if report := diff.CompareSides(t.Context(), a, b, diff.SideOptions{}); report.Verdict != expected {
			t.Fatalf("the verdict is %v (%s), expected %v, for\n%s\n%s", report.Verdict, report.Reason, expected, describeSide(a), describeSide(b))
		}
		a, b = b, a
	}
}

func describeSide(side diff.Side) string {
	return fmt.Sprintf("%q %v %q", filepath.Base(side.Name), table.NewOperand("", side.Table).Columns, plantest.FormatRows(plantest.Must(side.Table.Rows())))
}

func TestExactRoundTripDetectsAnyChangedCell(t *testing.T) {
	const tablesPerType = 3
	extensions := []string{"", ".csv", ".tsv", ".jsonl", ".parquet"}
	for seed := range tablesPerType * len(scalarTypes) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			original, changed := generateTables(uint64(seed), scalarTypes[seed%len(scalarTypes)])
			var originals []diff.Side
			for _, extension := range extensions {
				written, writtenChanged := writeSide(t, original, extension), writeSide(t, changed, extension)
				originals = append(originals, written)
				for _, side := range originals {
					checkVerdict(t, side, written, diff.Same)
					checkVerdict(t, side, writtenChanged, diff.Different)
				}
			}
		})
	}
}
