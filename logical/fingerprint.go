package logical

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/planlab/planlab/logical/value"
)

// Fingerprint is a hash of the structure of a plan or an expression. It is stable across processes.
//
// It covers every struct field, exported or not, except those tagged `identity:"-"`:
// source positions, the names of columns and views, and a table's Source.
// Columns and views are numbered in order of first occurrence.
type Fingerprint [sha256.Size]byte

// Compare orders fingerprints bytewise.
func (f Fingerprint) Compare(other Fingerprint) int { return bytes.Compare(f[:], other[:]) }

func (f Fingerprint) String() string { return hex.EncodeToString(f[:]) }

// FingerprintPlan returns a hash that two plans share if they differ only in source
// positions and in the names of columns and views. A table is identified by its name and
// definition, not by its rows. The cost is linear in the plan graph.
func FingerprintPlan(p Plan) Fingerprint { return Fingerprinter{}.Hash(p) }

// Fingerprinter computes fingerprints. The zero value is ready to use.
type Fingerprinter struct {
	// TableKey, if set, replaces the definition of each table with a key, such as a hash of its rows.
	TableKey func(*Table) Fingerprint
	// ViewKey, if set, replaces the plan of each view with a key.
	ViewKey func(*View) Fingerprint
}

// Hash returns one fingerprint of all parts, which share the numbering of columns. A part may be
// a plan, an expression, a type, a dialect, or any other acyclic data. A func value counts only
// as nil or not nil, so the other fields of its struct must identify it.
func (f Fingerprinter) Hash(parts ...any) Fingerprint {
	e := encoder{Fingerprinter: f, numbers: map[any]uint64{}, data: make([]byte, 0, 1024)}
	e.encode(reflect.ValueOf(parts))
	return sha256.Sum256(e.data)
}

var identityFieldCache sync.Map

// getIdentityFields returns the indexes of the fields of struct type t that are part of its identity.
func getIdentityFields(t reflect.Type) []int {
	if cached, ok := identityFieldCache.Load(t); ok {
		return cached.([]int)
	}
	var indexes []int
	for field := range t.Fields() {
		if field.Tag.Get("identity") != "-" {
			indexes = append(indexes, field.Index[0])
		}
	}
	identityFieldCache.Store(t, indexes)
	return indexes
}

var valueType = reflect.TypeFor[value.Value]()

// encoder serializes data so that no encoding is a prefix of another of the same type.
type encoder struct {
	Fingerprinter
	numbers map[any]uint64
	data    []byte
}

func (e *encoder) writeUint(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

func (e *encoder) writeString(s string) {
	e.writeUint(uint64(len(s)))
	e.data = append(e.data, s...)
}

func (e *encoder) writeBool(b bool) {
	if b {
		e.writeUint(1)
	} else {
		e.writeUint(0)
	}
}

func (e *encoder) encode(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		e.writeBool(v.Bool())
	case v.CanInt():
		e.data = binary.AppendVarint(e.data, v.Int())
	case v.CanUint():
		e.writeUint(v.Uint())
	case v.CanFloat():
		e.writeUint(math.Float64bits(v.Float()))
	case kind == reflect.String:
		e.writeString(v.String())
	case kind == reflect.Slice || kind == reflect.Array:
		e.writeUint(uint64(v.Len()))
		for i := range v.Len() {
			e.encode(v.Index(i))
		}
	case kind == reflect.Struct:
		e.encodeStruct(v)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		e.encodeMap(v)
	case kind == reflect.Func:
		e.writeBool(v.IsNil())
	case kind == reflect.Interface || kind == reflect.Pointer:
		e.encodeReference(v)
	default:
		panic(fmt.Sprintf("logical: type %s has no fingerprint", v.Type()))
	}
}

func (e *encoder) encodeStruct(v reflect.Value) {
	if v.Type() == valueType {
		constant, _ := reflect.TypeAssert[value.Value](v)
		e.data = constant.AppendEncoded(e.data)
		return
	}
	for _, index := range getIdentityFields(v.Type()) {
		e.encode(v.Field(index))
	}
}

func (e *encoder) encodeMap(v reflect.Value) {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	e.writeUint(uint64(len(keys)))
	for _, key := range keys {
		e.encode(key)
		e.encode(v.MapIndex(key))
	}
}

// encodeReference encodes a pointer or an interface.
func (e *encoder) encodeReference(v reflect.Value) {
	e.writeBool(v.IsNil())
	switch {
	case v.IsNil():
	case v.Kind() == reflect.Interface:
		e.writeString(v.Elem().Type().String())
		e.encode(v.Elem())
	case v.Type() == reflect.TypeFor[*time.Location](): // its fields include a cache
		e.writeString((*time.Location)(v.UnsafePointer()).String())
	case v.CanInterface():
		e.encodeNode(v.Interface(), v.Elem())
	default:
		e.encode(v.Elem())
	}
}

// encodeNode encodes the target of a pointer. A node that is identified by its address is encoded once, and then by number.
func (e *encoder) encodeNode(pointer any, target reflect.Value) {
	switch pointer.(type) {
	case *Column, *View, *Table, Function:
		number := e.numbers[pointer]
		e.writeUint(number)
		if number != 0 {
			return
		}
		e.numbers[pointer] = uint64(len(e.numbers) + 1)
	}
	if table, ok := pointer.(*Table); ok && e.TableKey != nil {
		target = reflect.ValueOf(e.TableKey(table))
	}
	if view, ok := pointer.(*View); ok && e.ViewKey != nil {
		target = reflect.ValueOf(e.ViewKey(view))
	}
	e.encode(target)
}
