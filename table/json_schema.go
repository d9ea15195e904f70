package table

import (
	"encoding/json/jsontext"
	"fmt"
	"math/bits"
	"strings"

	"github.com/planlab/planlab/logical/value"
)

// jsonSchema accumulates the values at one path in the lines' objects, and then reads them in the type that holds them all.
type jsonSchema struct {
	*opener
	isRoot bool
	// declared is the type that the script declares for the path, if any.
	declared value.Type
	// expected, unless its kind is Null, is the type to read the path as: every value so far is one of it.
	expected value.Type
	// kinds has the bit 1<<Kind for each kind of value. Every number counts as Decimal.
	kinds uint
	// integerDigits and scale are the maximum digit counts of a number before and after the point.
	integerDigits, scale int
	// hasExponent, exceedsInt64 and isInexactFloat are true if a number has an exponent, passes 64 bits, or has more digits than a double.
	hasExponent, exceedsInt64, isInexactFloat bool
	// hasNonTime and hasFiniteText are true if a string is not an ISO time, or is not NaN or an infinity.
	hasNonTime, hasFiniteText bool
	// firstNonTime is the string that set hasNonTime.
	firstNonTime string
	time         timeTypeInference
	names        []string
	indexByName  map[string]int
	children     []*jsonSchema
	settled      value.Type
	// isJSONText is true if the values are of several kinds, and each is read as its JSON text.
	isJSONText bool
}

// getChildIndex returns the index of the child for an object's key, or for "" an array's element, and adds it if it is new.
func (s *jsonSchema) getChildIndex(name string) int {
	if index, ok := s.indexByName[name]; ok {
		return index
	}
	child := &jsonSchema{opener: s.opener}
	switch index := findField(s.declared.Fields(), name); {
	case s.isRoot:
		child.declared, _ = s.getDeclaredType(name)
		child.expected = s.opener.expected[strings.ToLower(name)]
		if child.declared.ContainsKind(value.Map) || child.declared.ContainsKind(value.Binary) {
			child.expected = child.declared
		}
	case s.declared.Kind == value.Array:
		child.declared = s.declared.ItemType(0)
	case index >= 0:
		child.declared = s.declared.ItemType(index)
	}
	if s.indexByName == nil {
		s.indexByName = map[string]int{}
	}
	s.indexByName[name], s.names, s.children = len(s.names), append(s.names, name), append(s.children, child)
	return len(s.names) - 1
}

// addValue widens the shape by the decoder's next value.
func (s *jsonSchema) addValue(d *jsontext.Decoder) error {
	if s.expected.Kind == value.Null {
		return s.inferValue(d)
	}
	raw, err := d.ReadValue()
	if err != nil {
		return err
	}
	if _, ok := parseTypedJSON(string(raw), s.expected, s.dialect.Zone); !ok {
		s.expected = value.NullType
	}
	inner := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(inner)
	inner.Reset(strings.NewReader(string(raw)))
	return s.inferValue(inner)
}

func (s *jsonSchema) inferValue(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	switch kind := token.Kind(); {
	case err != nil || kind == 'n':
		return err
	case d.StackDepth() > maxNesting:
		return fmt.Errorf("arrays and objects are nested more than %d deep", maxNesting)
	case kind == '[':
		return s.addItems(d, value.Array)
	case kind == '{':
		return s.addItems(d, value.Struct)
	case kind == '0':
		s.addNumber(token.String())
	case kind == '"' && (!s.hasNonTime || !s.hasFiniteText):
		s.addString(token.String())
	case kind != '"':
		s.kinds |= 1 << value.Bool
	}
	return nil
}

func (s *jsonSchema) addItems(d *jsontext.Decoder, kind value.Kind) error {
	s.kinds |= 1 << kind
	return forEachItem(d, kind, func(name string) error {
		index := s.getChildIndex(name)
		return s.children[index].addValue(d)
	})
}

// parseJSONNumber returns the exact value of a JSON number.
func parseJSONNumber(text string) (value.Value, bool) {
	if v, ok := parsePlainNumber(text); ok {
		return v, true
	}
	return value.ParseDecimal(text)
}

func (s *jsonSchema) addNumber(text string) {
	exact, ok := parseJSONNumber(text)
	_, _, small := exact.Unscaled()
	s.kinds |= 1 << value.Decimal
	s.integerDigits, s.scale = max(s.integerDigits, exact.Digits()-exact.Scale()), max(s.scale, exact.Scale())
	hasExponent := !ok || strings.ContainsAny(text, "eE")
	s.hasExponent, s.exceedsInt64 = s.hasExponent || hasExponent, s.exceedsInt64 || !small
	if !s.isInexactFloat && (hasExponent || len(text) > exactFloatDigits) {
		_, isExact := parseFloat(text, 64)
		s.isInexactFloat = !isExact
	}
}

func (s *jsonSchema) addString(text string) {
	s.kinds |= 1 << value.Text
	s.hasFiniteText = s.hasFiniteText || !isNonFiniteLiteral(text)
	if s.hasNonTime {
		return
	}
	if v, ok := value.ParseDateTime(text); ok {
		s.time.addText(v, s.dialect)
	} else {
		s.hasNonTime, s.firstNonTime = true, text
	}
}

// forEachItem calls read, which must consume one value, for each item of an array or an object whose
// opening token has been read. An array's items have the name "".
func forEachItem(d *jsontext.Decoder, kind value.Kind, read func(name string) error) error {
	for d.PeekKind() != ']' && d.PeekKind() != '}' {
		name := ""
		if kind == value.Struct {
			key, err := d.ReadToken()
			if err != nil {
				return err
			}
			name = key.String()
		}
		if err := read(name); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// resolveType selects and returns the type of the values at fieldPath.
func (s *jsonSchema) resolveType(filePath, fieldPath string) value.Type {
	const numbersAndStrings = 1<<value.Decimal | 1<<value.Text
	hasNested := s.kinds >= 1<<value.Array
	switch {
	case s.expected.Kind != value.Null:
		s.settled = s.expected
	case s.kinds == 1<<value.Struct:
		fields := make([]value.Field, len(s.children))
		for i, child := range s.children {
			fields[i] = value.Field{Name: s.names[i], Type: child.resolveType(filePath, strings.TrimPrefix(fieldPath+"."+s.names[i], "."))}
		}
		s.settled = value.NestedType(value.Struct, fields...)
	case s.kinds == 1<<value.Array:
		index := s.getChildIndex("")
		s.settled = value.ArrayType(s.children[index].resolveType(filePath, fieldPath+"[]"))
	case s.declared.Kind != value.Null && !hasNested && (s.declared.Kind == value.Text || s.kinds != 1<<value.Decimal && s.kinds != 1<<value.Bool):
		s.settled = value.TextType // the declared type converts each value from its spelling
	case s.kinds == numbersAndStrings && !s.hasFiniteText && !s.isInexactFloat:
		s.settled = value.DoubleType
	case bits.OnesCount(s.kinds) > 1:
		s.settled, s.isJSONText = value.TextType, true
		s.addNote("%s: field %s has values of several types, so each is read as its JSON text; a CREATE TABLE can give it a type", filePath, fieldPath)
	case s.kinds == 1<<value.Bool:
		s.settled = value.BoolType
	case s.kinds == 1<<value.Decimal:
		s.settled = s.getNumberType()
	case s.kinds == 1<<value.Text && !s.hasNonTime:
		s.settled = s.time.getTextType(s.dialect)
	default:
		s.settled = value.TextType
		if isNonISODate(s.firstNonTime) {
			s.addNote("%s: %q is not in ISO 8601, so field %s is read as text; a query can convert it", filePath, s.firstNonTime, fieldPath)
		}
	}
	return s.settled
}

// getNumberType returns the type that keeps every digit of the numbers, which is text if no numeric type does.
func (s *jsonSchema) getNumberType() value.Type {
	precision := max(s.integerDigits, 1) + s.scale
	switch fitsDecimal := precision <= maxInferredPrecision; {
	case !s.isInexactFloat && (s.hasExponent || !fitsDecimal && s.scale > 0):
		return value.DoubleType
	case !fitsDecimal || s.hasExponent:
		return value.TextType
	case s.scale == 0 && !s.exceedsInt64:
		return value.BigIntType
	default:
		return value.DecimalType(precision, s.scale)
	}
}

// readValue reads the decoder's next value in the resolved type. addValue has checked that it is one.
func (s *jsonSchema) readValue(d *jsontext.Decoder) (value.Value, error) {
	if s.expected.Kind != value.Null {
		v, _ := decodeTypedJSON(d, s.expected, s.dialect.Zone)
		return v, nil
	}
	if s.isJSONText && d.PeekKind() != 'n' {
		raw, err := d.ReadValue()
		if err == nil {
			raw = raw.Clone()
			err = raw.Compact(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
		}
		return value.NewText(string(raw)), err
	}
	token, err := d.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return value.Value{}, err
	}
	if s.settled.IsNested() {
		return s.readItems(d)
	}
	return s.convertScalar(token.String()), nil
}

func (s *jsonSchema) convertScalar(text string) (v value.Value) {
	switch kind := s.settled.Kind; kind {
	case value.Text:
		v = value.NewText(text)
	case value.Bool:
		v = value.NewBool(text == "true")
	case value.Float:
		v, _ = parseFloat(text, 64)
	case value.Int:
		v, _ = parseJSONNumber(text)
		n, _, _ := v.Unscaled()
		v = value.NewInt(n)
	case value.Decimal:
		v, _ = parseJSONNumber(text)
		v = value.Rescale(v, s.scale, value.HalfUp)
	default:
		v, _ = value.ParseDateTime(text)
		v = widenTime(v, kind, s.dialect.Zone)
	}
	return v
}

func (s *jsonSchema) readItems(d *jsontext.Decoder) (value.Value, error) {
	var items []value.Value
	kind := s.settled.Kind
	if kind == value.Struct {
		items = make([]value.Value, len(s.children))
	}
	err := forEachItem(d, kind, func(name string) error {
		index := s.indexByName[name]
		item, err := s.children[index].readValue(d)
		if kind == value.Struct {
			items[index] = item
		} else {
			items = append(items, item)
		}
		return err
	})
	return value.NewList(kind, items), err
}
