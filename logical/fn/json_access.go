package fn

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"regexp"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// jsonStep selects an object's member by name or an array's item by index. A step may do both.
type jsonStep struct {
	name              string
	index             int64
	hasName, hasIndex bool
}

var (
	jsonPathPattern = regexp.MustCompile(`^\$(\.[A-Za-z_]\w*|\[\d{1,9}\])*$`)
	jsonStepPattern = regexp.MustCompile(`\.(\w+)|\[(\d+)\]`)
	jsonKeyPattern  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	keyListPattern  = regexp.MustCompile(`^\{[\w-]+(, *[\w-]+)*\}$`)
	// verbatimJSON matches the scalars that are unchanged when an engine parses and serializes them.
	verbatimJSON = regexp.MustCompile(`^(true|false|null|0|-?[1-9]\d{0,17}|-?[1-9]\d{0,5}\.\d{0,7}[1-9]|"[^\\]*")$`)
)

// parseJSONPath parses a path such as $.a[0], which consists of names and indexes.
func parseJSONPath(path value.Value) (steps []jsonStep) {
	if !jsonPathPattern.MatchString(path.Text()) {
		throwUnmodelled("the JSON path %s", path.Quoted())
	}
	for _, match := range jsonStepPattern.FindAllStringSubmatch(path.Text(), -1) {
		index, _ := strconv.ParseInt(match[2], 10, 64)
		steps = append(steps, jsonStep{name: match[1], index: index, hasName: match[1] != "", hasIndex: match[2] != ""})
	}
	return steps
}

// parseAbbreviatedPath is parseJSONPath that also accepts one name or one index.
func parseAbbreviatedPath(path value.Value) []jsonStep {
	if path.IsInt() && path.Int() >= 0 || jsonKeyPattern.MatchString(path.Text()) {
		return parseJSONKey(path)
	}
	return parseJSONPath(path)
}

// parseJSONKey returns the step for a name, or for an index that counts from the end if it is negative.
func parseJSONKey(key value.Value) []jsonStep {
	if key.IsInt() {
		return []jsonStep{{index: key.Int(), hasIndex: true}}
	}
	if key.Kind() != value.Text {
		throwUnmodelled("the JSON key %s", key.Quoted())
	}
	return []jsonStep{{name: key.Text(), hasName: true}}
}

// parseJSONKeyList parses a text array, or its literal such as {a,0}. A number is both a name and an index.
func parseJSONKeyList(list value.Value) (steps []jsonStep) {
	keys := list.Items()
	if list.Kind() != value.Array {
		if !keyListPattern.MatchString(list.Text()) || strings.Contains(strings.ToLower(list.Text()), "null") {
			throwUnmodelled("the JSON path %s", list.Quoted())
		}
		keys = newTextArray(strings.Fields(strings.ReplaceAll(strings.Trim(list.Text(), "{}"), ",", " "))).Items()
	}
	for _, key := range keys {
		if key.Kind() != value.Text {
			throwUnmodelled("the JSON path %s", list.Quoted())
		}
		index, err := strconv.ParseInt(key.Text(), 10, 32)
		steps = append(steps, jsonStep{name: key.Text(), index: index, hasName: true, hasIndex: err == nil})
	}
	return steps
}

// findJSONNode returns the text of the node of document that steps select, or nil if there is none.
func findJSONNode(document value.Value, steps []jsonStep) jsontext.Value {
	node := jsontext.Value(strings.Trim(document.Text(), " \t\r\n"))
	if document.Kind() == value.Binary || !node.IsValid() {
		throwUnmodelled("access to JSON that is malformed or has duplicate names")
	}
	for _, step := range steps {
		var members map[string]jsontext.Value
		var items []jsontext.Value
		switch {
		case step.hasName && node.Kind() == '{' && json.Unmarshal(node, &members) == nil:
			node = members[step.name]
		case step.hasIndex && node.Kind() == '[' && json.Unmarshal(node, &items) == nil:
			if step.index < 0 {
				step.index += int64(len(items))
			}
			if step.index < 0 || step.index >= int64(len(items)) {
				return nil
			}
			node = items[step.index]
		case !step.hasName && node != nil && (step.index == 0 || step.index == -1):
			throwUnmodelled("an index into a JSON value that is not an array") // some engines treat it as an array of one item
		default:
			return nil
		}
	}
	return node
}

// unquoteJSON returns the content of a JSON string, NULL for a JSON null, and the text of any other node.
func unquoteJSON(node jsontext.Value) value.Value {
	switch node.Kind() {
	case 'n':
		return null
	case '"':
		content, _ := jsontext.AppendUnquote(nil, node) // findJSONNode validated the document
		return value.NewText(string(content))
	default:
		return value.NewText(string(node))
	}
}

func compactJSON(node jsontext.Value) jsontext.Value {
	if err := node.Compact(); err != nil {
		throwUnmodelled("the JSON value %.40s", node)
	}
	return node
}

var jsonScalarPattern = regexp.MustCompile(`"(\\.|[^"\\])*"|[^\[\]{},:"]+`)

// reserializeJSON returns node as an engine prints it after parsing it. It aborts unless every scalar stays verbatim.
func reserializeJSON(node jsontext.Value) jsontext.Value {
	node = compactJSON(node)
	for _, scalar := range jsonScalarPattern.FindAll(node, -1) {
		if !verbatimJSON.Match(scalar) {
			throwUnmodelled("serializing the JSON value %.40s", scalar)
		}
	}
	return node
}

func unquoteReserializedJSON(_ *callSite, node jsontext.Value) value.Value {
	if node.Kind() != '"' {
		node = reserializeJSON(node)
	}
	return unquoteJSON(node)
}

// convertJSONToDynamic returns a scalar node as an integer, a float or text, and any other node as compact JSON text.
func convertJSONToDynamic(_ *callSite, node jsontext.Value) value.Value {
	switch node.Kind() {
	case 't':
		return value.NewInt(1)
	case 'f':
		return value.NewInt(0)
	case '0':
		return parseNumericPrefix(string(node))
	default:
		return unquoteJSON(compactJSON(node))
	}
}

// defineJSONAccess registers a function of a document and a path. convert builds the result from the selected node.
func defineJSONAccess(id string, parsePath func(value.Value) []jsonStep, getType func(document value.Type) value.Type,
	convert func(*callSite, jsontext.Value) value.Value,
) *Scalar {
	return defineScalar(id, listParams(anyType, anyType), anyType, func(s *callSite, a []value.Value) value.Value {
		if node := findJSONNode(a[0], parsePath(a[1])); node != nil {
			return convert(s, node)
		}
		return null
	}).withOptions(withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
		t := args[0].Type()
		if !isJSONType(t) && t.Kind != value.Text && t.Kind != value.Null && !d.DynamicTyping {
			throwBindError("argument 1 of %s is of type %s, not JSON", getDefaultName(id), t)
		}
		return getType(t)
	}))
}

func init() {
	returnsType := func(t value.Type) func(value.Type) value.Type { return func(value.Type) value.Type { return t } }
	getDocumentType := func(document value.Type) value.Type {
		if !isJSONType(document) {
			throwBindError("a JSON operator requires a JSON operand, got type %s", document)
		}
		return document
	}
	keepText := func(s *callSite, node jsontext.Value) value.Value { return s.resultType.NewValue(string(node)) }
	unquote := func(_ *callSite, node jsontext.Value) value.Value { return unquoteJSON(node) }

	// PostgreSQL's operators keep the node's text.
	getUnquotedType := func(document value.Type) value.Type {
		getDocumentType(document)
		return text
	}
	defineJSONAccess("->", parseJSONKey, getDocumentType, keepText).withOptions(markInfix)
	defineJSONAccess("->>", parseJSONKey, getUnquotedType, unquote).withOptions(markInfix)
	defineJSONAccess("#>", parseJSONKeyList, getDocumentType, keepText).withOptions(markInfix)
	defineJSONAccess("#>>", parseJSONKeyList, getUnquotedType, unquote).withOptions(markInfix)

	// DuckDB and Spark serialize the node again.
	defineJSONAccess("json_extract.reserialized", parseAbbreviatedPath, returnsType(value.JSONType),
		func(s *callSite, node jsontext.Value) value.Value { return keepText(s, reserializeJSON(node)) })
	defineJSONAccess("json_extract_string", parseAbbreviatedPath, returnsType(text), unquoteReserializedJSON)
	getObject := defineJSONAccess("get_json_object", parseJSONPath, returnsType(text), func(s *callSite, node jsontext.Value) value.Value {
		if node.Kind() == 'n' && !endsInName(s.args[1]) {
			return throwUnmodelled("get_json_object of a null that is not an object's member")
		}
		return unquoteReserializedJSON(s, node)
	})
	accessValidDocument := getObject.eval
	getObject.eval = func(s *callSite, a []value.Value) value.Value {
		if isMalformedForLenientParser(a[0].Text()) {
			return null
		}
		return accessValidDocument(s, a)
	}

	// SQLite removes whitespace.
	defineJSONAccess("->.compact", parseAbbreviatedPath, returnsType(text), func(_ *callSite, node jsontext.Value) value.Value {
		return value.NewText(string(compactJSON(node)))
	}).withOptions(markInfix)
	defineJSONAccess("->>.dynamic", parseAbbreviatedPath, returnsType(anyType), convertJSONToDynamic).withOptions(markInfix)
	defineJSONAccess("json_extract.dynamic", parseJSONPath, returnsType(anyType), convertJSONToDynamic)

	defineMySQLJSONAccess()
}

// isMalformedForLenientParser reports whether document is certain to be rejected by a parser that allows single quotes,
// control characters in strings, duplicate names and trailing text.
func isMalformedForLenientParser(document string) bool {
	if jsontext.Value(document).IsValid() || strings.ContainsFunc(document, func(r rune) bool { return r == '\'' || r < ' ' }) {
		return false
	}
	decoder := jsontext.NewDecoder(strings.NewReader(document), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return decoder.SkipValue() != nil
}

// endsInName reports whether path is a literal whose last step is a name.
func endsInName(path logical.Expr) bool {
	v, isLiteral := logical.LiteralValue(path)
	return isLiteral && v.Text() != "$" && !strings.HasSuffix(v.Text(), "]")
}

func defineMySQLJSONAccess() {
	getType := func(document value.Type) value.Type {
		if isJSONType(document) {
			return document
		}
		return text
	}
	defineJSONAccess("json_extract", parseJSONPath, getType, func(s *callSite, node jsontext.Value) value.Value {
		if s.resultType.Kind != value.Text {
			return s.resultType.NewValue(string(node))
		}
		if !verbatimJSON.Match(node) {
			return throwUnmodelled("serializing the JSON value %.40s", node)
		}
		return value.NewText(string(node))
	}).withOptions(withEnginePreferredIf(func(_ *dialect.Dialect, args []logical.Expr) bool { return !isJSONType(args[0].Type()) }))
	defineScalar("json_unquote", listParams(anyType), text, func(_ *callSite, a []value.Value) value.Value {
		if !strings.Contains(a[0].Text(), `"`) || strings.ContainsAny(a[0].Text()[:1], "[{") {
			return value.NewText(a[0].Text())
		}
		return unquoteJSON(findJSONNode(a[0], nil))
	}).withOptions(markNullOnlyOnNullInput, alwaysPrefersEngine, withTypeInference(func(_ *dialect.Dialect, args []logical.Expr) value.Type {
		if t := args[0].Type(); !isJSONType(t) && t.Kind != value.Text {
			throwBindError("argument 1 of json_unquote is of type %s, not JSON", t)
		}
		return text
	}))
}
