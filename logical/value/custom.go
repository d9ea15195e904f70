package value

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// Class is the category of a CustomType.
type Class uint8

// The classes. A type of class Collated has kind Text, and Year and BitField are unsigned integers. The others have kind Keyed.
const (
	NoClass  Class = iota
	Opaque         // an engine's type that is not modelled
	Collated       // text under a named collation
	UUID
	Enum
	TimeOfDay
	JSON       // validated JSON that keeps its text
	BinaryJSON // normalized JSON
	BitString
	Year
	BitField
)

// CustomType is a collation, or a type whose values are held as text. It defines their equality and order.
// Instances are interned and immutable, so two pointers are equal if and only if the definitions are.
type CustomType struct {
	Class Class `identity:"-"`
	// Name is the SQL name of the type or collation, quoted if necessary. An anonymous enum has none.
	Name string `identity:"-"`
	// Variant distinguishes definitions that have the same Class and Name.
	Variant string `identity:"-"`
	// Labels are an enum's values, in order.
	Labels []string `identity:"-"`
	// IsSet is true for an enum whose values are comma-separated subsets of Labels.
	IsSet bool `identity:"-"`
	// Model orders and equates the values' text with no engine. It is nil if only an engine can.
	Model *Collation `identity:"-"`
	// IsRanked is true if an engine's ranking, when available, overrides Model.
	IsRanked bool `identity:"-"`
	// IsDeterministic is true if two values are equal only if their text is.
	IsDeterministic bool `identity:"-"`
	// Normalize, if not nil, returns the canonical form of text, or false if text is not a value of the type.
	Normalize func(text string) (string, bool) `identity:"-"`

	id int64 `identity:"-"`
	// digest is the hash of the definition, and the only field in a fingerprint.
	digest uint64
}

var (
	customTypesMutex    sync.Mutex
	customTypesByID     atomic.Pointer[[]*CustomType]
	customTypesByDigest sync.Map
)

// Intern returns the unique instance that has t's Class, Name, Variant and Labels, which must determine its other fields.
func Intern(t CustomType) *CustomType {
	t.digest = xxh3.HashString(fmt.Sprintf("%d %q %q %q", t.Class, t.Name, t.Variant, t.Labels))
	customTypesMutex.Lock()
	defer customTypesMutex.Unlock()
	if existing, ok := customTypesByDigest.Load(t.digest); ok {
		return existing.(*CustomType)
	}
	all := []*CustomType{nil}
	if current := customTypesByID.Load(); current != nil {
		all = *current
	}
	t.id = int64(len(all)) << customShift
	customTypesByID.Store(new(append(all, &t)))
	customTypesByDigest.Store(t.digest, &t)
	return &t
}

// KeyedType returns the type of kind Keyed that definition describes.
func KeyedType(definition CustomType) Type { return Type{Kind: Keyed, Custom: Intern(definition)} }

// OpaqueType returns the engine's type with the SQL name, which must be valid in a cast. A value of it is the
// engine's text for that value, and its equality and order come from the engine.
func OpaqueType(name string) Type {
	return KeyedType(CustomType{Class: Opaque, Name: name, IsRanked: true})
}

// OpaqueCollation returns the engine's collation with the SQL name. Its order comes from the engine, and so
// does its equality unless isDeterministic is true.
func OpaqueCollation(name string, isDeterministic bool) *CustomType {
	return Intern(CustomType{
		Class: Collated, Name: name, Variant: fmt.Sprint("opaque ", isDeterministic), IsRanked: true, IsDeterministic: isDeterministic,
	})
}

// EnumType returns the enum whose values are labels, in that order. name is empty for an anonymous enum.
func EnumType(name string, labels []string) Type {
	keys := make(map[string]string, len(labels))
	for i, label := range labels {
		keys[label] = fmt.Sprintf("%08x", i)
	}
	return KeyedType(CustomType{
		Class: Enum, Name: name, Labels: slices.Clone(labels), IsDeterministic: true,
		Model:     &Collation{OrderOnly: true, SortKey: func(label string) string { return keys[label] }},
		Normalize: func(label string) (string, bool) { return label, keys[label] != "" },
	})
}

// SetType returns MySQL's SET of at most 64 labels, whose values are ordered by their LabelNumber.
func SetType(labels []string) Type {
	definition := CustomType{Class: Enum, Variant: "set", Labels: slices.Clone(labels), IsSet: true, IsDeterministic: true}
	definition.Model = &Collation{OrderOnly: true, SortKey: func(text string) string {
		return fmt.Sprintf("%016x", definition.LabelNumber(text))
	}}
	return KeyedType(definition)
}

// LabelNumber returns the 1-based index of an enum's label, or the bit mask of a set's labels.
func (t *CustomType) LabelNumber(text string) (number uint64) {
	if !t.IsSet {
		return uint64(slices.Index(t.Labels, text) + 1)
	}
	for label := range strings.SplitSeq(text, ",") {
		if i := slices.Index(t.Labels, label); i >= 0 {
			number |= 1 << i
		}
	}
	return number
}

// Class returns the class of t's CustomType, or NoClass if it has none.
func (t Type) Class() Class {
	if t.Custom == nil {
		return NoClass
	}
	return t.Custom.Class
}

// Collation returns t's collation, or nil if it has the default one.
func (t Type) Collation() *CustomType {
	if t.Class() != Collated {
		return nil
	}
	return t.Custom
}

// WithCollation returns t with the collation, where nil is the default one. A type of another Class is returned unchanged.
func (t Type) WithCollation(collation *CustomType) Type {
	if t.Custom == nil || t.Custom.Class == Collated {
		t.Custom = collation
	}
	return t
}

// ContainsCustom reports whether t or a type nested in it has a CustomType that satisfies matches.
func (t Type) ContainsCustom(matches func(*CustomType) bool) bool {
	return t.Custom != nil && matches(t.Custom) ||
		slices.ContainsFunc(t.Fields(), func(f Field) bool { return f.Type.ContainsCustom(matches) })
}

// NewValue returns the value of type t that has the text, without validation: a Keyed value if t is of
// that kind, and otherwise Text under t's collation.
func (t Type) NewValue(text string) Value {
	v := NewText(text)
	if t.Kind == Keyed {
		v.n = v.n&lengthMask | int64(Keyed)<<kindShift | t.Custom.id
	} else if t.Class() == Collated {
		v.n |= t.Custom.id
	}
	return v
}

// ParseValue is NewValue for the canonical form of text. It returns false if text is not a value of type t.
func (t Type) ParseValue(text string) (v Value, ok bool) {
	ok = true
	if t.Custom != nil && t.Custom.Normalize != nil {
		text, ok = t.Custom.Normalize(text)
	}
	return t.NewValue(text), ok
}

// ApplyCollation returns a Text value under t's collation, and any other value unchanged.
func (t Type) ApplyCollation(v Value) Value {
	if !v.isText() || t.Kind == Keyed {
		return v
	}
	return t.NewValue(v.Text())
}

// Custom returns the CustomType of a Keyed value or the collation of a Text value, and nil if v has neither.
func (v Value) Custom() *CustomType {
	if k := v.Kind(); k != Text && k != Keyed || v.n&customMask == 0 {
		return nil
	}
	return (*customTypesByID.Load())[v.n&customMask>>customShift]
}

// toType returns the type of the values that carry t.
func (t *CustomType) toType() Type {
	if t.Class == Collated {
		return Type{Kind: Text, Custom: t}
	}
	return Type{Kind: Keyed, Custom: t}
}

// String returns t's name, followed by an enum's labels.
func (t *CustomType) String() string {
	if t.Class != Enum {
		return t.Name
	}
	labels := make([]string, len(t.Labels))
	for i, label := range t.Labels {
		labels[i] = NewText(label).Quoted()
	}
	if t.IsSet {
		return "set(" + strings.Join(labels, ",") + ")"
	}
	return strings.TrimSpace(t.Name + " enum(" + strings.Join(labels, ",") + ")")
}
