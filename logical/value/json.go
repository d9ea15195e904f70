package value

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The JSON types. The text of a value is the JSON document.
var (
	// JSONType keeps a document's text, and compares it bytewise: PostgreSQL's json and DuckDB's JSON.
	JSONType = KeyedType(CustomType{
		Class: JSON, Name: "json", Model: Bytewise, IsDeterministic: true,
		Normalize: func(text string) (string, bool) {
			return text, jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
		},
	})
	// JSONBType is PostgreSQL's jsonb, whose numbers are decimals.
	JSONBType = newBinaryJSONType("jsonb", jsonStyle{formatNumber: formatJSONDecimal, kindOrder: `n"0ft[{`, comparesLengthFirst: true})
	// MySQLJSONType is MySQL's JSON, whose numbers are 64-bit integers or floats.
	MySQLJSONType = newBinaryJSONType("json", jsonStyle{formatNumber: formatJSONFloat, kindOrder: `n0"{[ft`})
)

// jsonStyle defines the normal form and the order of a BinaryJSON type.
type jsonStyle struct {
	formatNumber func(text string) (string, bool)
	// kindOrder lists each jsontext.Kind in ascending order.
	kindOrder string
	// comparesLengthFirst orders arrays and objects by their length before their content.
	comparesLengthFirst bool
}

// jsonNode is a parsed document. An object's names are unique, and sorted by length and then bytewise.
type jsonNode struct {
	kind  jsontext.Kind
	text  string
	names []string
	items []jsonNode
}

func newBinaryJSONType(name string, style jsonStyle) Type {
	// The order of strings depends on the database's collation, so the engine's ranks take precedence.
	return KeyedType(CustomType{
		Class: BinaryJSON, Name: name, IsRanked: true,
		Model: &Collation{SortKey: func(text string) string {
			root, _ := style.parseDocument(text)
			if style.comparesLengthFirst && root.kind == '[' && len(root.items) == 0 {
				return "" // an empty top-level array precedes null
			}
			return string(style.appendSortKey(nil, root))
		}},
		Normalize: func(text string) (string, bool) {
			root, ok := style.parseDocument(text)
			return string(root.appendText(nil)), ok
		},
	})
}

func (s jsonStyle) parseDocument(text string) (jsonNode, bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	root, ok := s.parseNode(decoder)
	_, err := decoder.ReadToken()
	return root, ok && err == io.EOF
}

func (s jsonStyle) parseNode(decoder *jsontext.Decoder) (node jsonNode, ok bool) {
	token, err := decoder.ReadToken()
	if err != nil {
		return node, false
	}
	node, ok = jsonNode{kind: token.Kind(), text: token.String()}, true
	if node.kind == '0' {
		node.text, ok = s.formatNumber(node.text)
	}
	if node.kind != '[' && node.kind != '{' {
		return node, ok
	}
	for decoder.PeekKind() != ']' && decoder.PeekKind() != '}' {
		item, ok := s.parseNode(decoder)
		if !ok {
			return node, false
		}
		node.items = append(node.items, item)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return node, false
	}
	if node.kind == '{' {
		node.sortMembers()
	}
	return node, true
}

// sortMembers replaces an object's alternating names and values with its sorted members. The last duplicate is kept.
func (n *jsonNode) sortMembers() {
	members := map[string]jsonNode{}
	for member := range slices.Chunk(n.items, 2) {
		members[member[0].text] = member[1]
	}
	n.names = slices.SortedFunc(maps.Keys(members), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	n.items = n.items[:len(n.names)]
	for i, name := range n.names {
		n.items[i] = members[name]
	}
}

func (n *jsonNode) appendText(dst []byte) []byte {
	switch n.kind {
	case '"':
		return appendJSONString(dst, n.text)
	case '[', '{':
		dst = append(dst, n.text...)
		for i, item := range n.items {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			if n.kind == '{' {
				dst = append(appendJSONString(dst, n.names[i]), ": "...)
			}
			dst = item.appendText(dst)
		}
		if n.kind == '[' {
			return append(dst, ']')
		}
		return append(dst, '}')
	default:
		return append(dst, n.text...)
	}
}

// appendSortKey appends bytes whose order is the order of n. No key is a prefix of another.
func (s jsonStyle) appendSortKey(dst []byte, n jsonNode) []byte {
	dst = append(dst, byte(1+strings.IndexByte(s.kindOrder, byte(n.kind))))
	switch n.kind {
	case '"':
		return appendTerminated(dst, n.text)
	case '0':
		return appendNumberSortKey(dst, n.text)
	case '[', '{':
		if s.comparesLengthFirst {
			dst = fmt.Appendf(dst, "%08x", len(n.items))
		}
		for i, item := range n.items {
			if n.kind == '{' {
				dst = appendTerminated(append(dst, 1), n.names[i])
			}
			dst = s.appendSortKey(dst, item)
		}
		return append(dst, 0)
	default:
		return dst
	}
}

func appendTerminated(dst []byte, s string) []byte {
	return append(append(dst, strings.ReplaceAll(s, "\x00", "\x00\xff")...), 0, 0)
}

// appendNumberSortKey appends the sign, the exponent and the significant digits, which are complemented if the sign is negative.
func appendNumberSortKey(dst []byte, text string) []byte {
	number, _ := ParseDecimal(text)
	dst = append(dst, byte(1+number.Sign()))
	if number.Sign() == 0 {
		return dst
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(number.String(), "-"), ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	magnitude := fmt.Appendf(nil, "%08x%s\x00", 1<<30+len(digits)-len(fraction), strings.TrimRight(digits, "0"))
	if number.Sign() < 0 {
		for i := range magnitude {
			magnitude[i] = ^magnitude[i]
		}
	}
	return append(dst, magnitude...)
}

func formatJSONDecimal(text string) (string, bool) {
	number, ok := ParseDecimal(text)
	return number.String(), ok
}

func formatJSONFloat(text string) (string, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10), true
	}
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		return text, true
	}
	f, err := strconv.ParseFloat(text, 64)
	if size := math.Abs(f); size != 0 && (size < 1e-15 || size >= 1e15) {
		return strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e+", "e", 1), err == nil
	}
	text = strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text, err == nil
}
