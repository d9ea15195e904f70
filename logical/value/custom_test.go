package value_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/value"
)

var (
	citext = value.OpaqueType("citext")
	mood   = value.EnumType("mood", []string{"sad", "ok", "happy"})
	nocase = value.TextType.WithCollation(value.Intern(value.CustomType{
		Class: value.Collated, Name: "lower", Model: &value.Collation{SortKey: strings.ToLower},
	}))
)

func parseValue(t *testing.T, dataType value.Type, text string) value.Value {
	t.Helper()
	v, ok := dataType.ParseValue(text)
	if !ok {
		t.Fatalf("ParseValue(%q) failed for type %s", text, dataType)
	}
	return v
}

// newDescendingRanks returns a table that ranks text in descending order, ignoring letter case, and counts its calls.
func newDescendingRanks(callCount *int) *value.RankTable {
	return value.NewRankTable(func(_ value.Type, values []value.Value) ([]int, error) {
		*callCount++
		var keys []string
		for _, v := range values {
			keys = append(keys, strings.ToLower(v.Text()))
		}
		sorted := slices.Compact(slices.Sorted(slices.Values(keys)))
		ranks := make([]int, len(keys))
		for i, key := range keys {
			ranks[i] = len(sorted) - slices.Index(sorted, key)
		}
		return ranks, nil
	})
}

func TestCustomValuesCompareHashAndEncodeConsistently(t *testing.T) {
	collation := new(value.Collation).WithRanks(newDescendingRanks(new(int)))
	for _, c := range []struct {
		dataType value.Type
		// groups is in ascending order, and the texts of a group are equal.
		groups [][]string
	}{
		{mood, [][]string{{"sad"}, {"ok"}, {"happy"}}},
		{value.SetType([]string{"b", "a"}), [][]string{{""}, {"b"}, {"a"}, {"b,a"}}},
		{nocase, [][]string{{""}, {"a", "A"}, {"B"}}},
		{citext, [][]string{{"c"}, {"b", "B"}, {"A", "a"}}},
		{value.TimeType, [][]string{{"-100:00:00"}, {"-09:00:00"}, {"09:00:00", "09:00:00.000"}, {"100:00:00"}}},
		{value.UUIDType, [][]string{{strings.Repeat("0", 32)}, {strings.Repeat("a", 32), "{" + strings.Repeat("A", 32) + "}"}}},
	} {
		var values []value.Value
		var ranks []int
		for rank, group := range c.groups {
			for _, text := range group {
				values, ranks = append(values, parseValue(t, c.dataType, text)), append(ranks, rank)
			}
		}
		for i, a := range values {
			decoded, _, err := value.Decode(string(a.AppendEncoded(nil)))
			if err != nil || !decoded.Equal(a) || decoded.Custom() != c.dataType.Custom {
				t.Errorf("%s of type %s decodes as %s of %v, error %v", a, c.dataType, decoded, decoded.Custom(), err)
			}
			for j, b := range values {
				isEqual := ranks[i] == ranks[j]
				if collation.Compare(a, b) < 0 != (ranks[i] < ranks[j]) || collation.Equal(a, b) != isEqual ||
					bytes.Equal(collation.AppendKey(nil, a), collation.AppendKey(nil, b)) != isEqual ||
					collation.Hash(0, a) == collation.Hash(0, b) != isEqual {
					t.Errorf("%q and %q of type %s do not compare as the ranks %d and %d", a, b, c.dataType, ranks[i], ranks[j])
				}
			}
		}
	}
}

func TestBytewiseIgnoresCollationsAndRanks(t *testing.T) {
	lower, plain := nocase.NewValue("a"), value.NewText("a")
	if value.Bytewise.Equal(lower, nocase.NewValue("A")) || value.Bytewise.Equal(citext.NewValue("a"), citext.NewValue("A")) {
		t.Error("Bytewise equates 'a' and 'A'")
	}
	if !value.Bytewise.Equal(lower, plain) || value.Bytewise.Hash(0, lower) != value.Bytewise.Hash(0, plain) {
		t.Error("Bytewise distinguishes equal text by its collation")
	}
}

func TestTypeIdentityIsStructural(t *testing.T) {
	if !mood.Equal(value.EnumType("mood", []string{"sad", "ok", "happy"})) || !citext.Equal(value.OpaqueType("citext")) {
		t.Error("types with one definition differ")
	}
	if mood.Equal(value.EnumType("mood", []string{"ok", "sad", "happy"})) || nocase.Equal(value.TextType) {
		t.Error("types with different definitions are equal")
	}
	if size := unsafe.Sizeof(value.Value{}); size > 16 {
		t.Errorf("a Value has %d bytes, expected at most 16", size)
	}
}

func TestDeferredMissesAreRankedInOneCall(t *testing.T) {
	callCount := 0
	ranks := newDescendingRanks(&callCount)
	collation := new(value.Collation).WithRanks(ranks)
	values := []value.Value{citext.NewValue("b"), citext.NewValue("a"), citext.NewValue("C")}
	for round, expectsMisses := range []bool{true, false} {
		ranks.Defer()
		slices.SortFunc(values, collation.Compare)
		if hadMisses, err := ranks.Resolve(); hadMisses != expectsMisses || err != nil {
			t.Fatalf("round %d: Resolve() = %t, %v, expected %t", round, hadMisses, err, expectsMisses)
		}
	}
	if actual := value.Row(values).String(); actual != "('C', 'b', 'a')" || callCount != 1 {
		t.Errorf("sorted %s in %d calls, expected ('C', 'b', 'a') in 1", actual, callCount)
	}
	key := collation.AppendKey(nil, values[1])
	if newKey := collation.AppendKey(nil, citext.NewValue("B")); !bytes.Equal(key, newKey) {
		t.Errorf("the key of 'b' is %q, and that of 'B' after a new ranking is %q", key, newKey)
	}
}

func TestComparisonFailsWithoutRanks(t *testing.T) {
	cause := errors.New("connection lost")
	failing := value.NewRankTable(func(value.Type, []value.Value) ([]int, error) { return nil, cause })
	for collation, expected := range map[*value.Collation]string{
		{}: "not supported without an engine", new(value.Collation).WithRanks(failing): cause.Error(),
	} {
		err := abort.Try(func() { collation.Compare(citext.NewValue("a"), citext.NewValue("b")) })
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("Compare failed with %v, expected %q", err, expected)
		}
	}
}
