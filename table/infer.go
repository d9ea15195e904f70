package table

import (
	"fmt"
	"strings"

	"github.com/planlab/planlab/logical/value"
)

// maxInferredPrecision is the precision of the widest decimal that is inferred.
const maxInferredPrecision = 38

// columnInference infers the type and the text format of one column.
type columnInference struct {
	*opener
	name string
	// declaredKind, unless it is Null, is the kind of the type that the script declares for the column.
	declaredKind value.Kind
	// expected, unless its kind is Null, is the type to read the column as, if every cell is a value of it.
	expected value.Type
	// hasMismatch is true if a cell is not a value of the expected type.
	hasMismatch bool
	possible    [notationCount]bool
	// integerDigits and scale are the maximum digit counts before and after the decimal mark, for each number format.
	integerDigits, scale [notationCount]int
	exceedsInt64         bool
	// hasMarks is true if a cell has more than digits and a sign.
	hasMarks bool
	time     timeTypeInference
	// cellCount counts the non-empty cells, and numberCount those that are plain numbers after trimming.
	cellCount, numberCount int
	// firstNonNumeric is the first cell that is neither a plain number nor a code of digits.
	// firstAmbiguous is the first cell that two formats parse differently.
	firstNonNumeric, firstAmbiguous locatedCell
}

// locatedCell is a cell with its file and line, for a message.
type locatedCell struct {
	text, path string
	line       int
}

func (c locatedCell) String() string {
	return fmt.Sprintf("%s: %.40q", strings.TrimSuffix(fmt.Sprint(c.path, ":", c.line), ":0"), c.text)
}

func (r *opener) newInference(name string) *columnInference {
	declared, _ := r.getDeclaredType(name)
	g := &columnInference{opener: r, name: name, declaredKind: declared.Kind, expected: r.expected[strings.ToLower(name)]}
	if declared.IsNested() || declared.Kind == value.Binary {
		g.expected = declared
	}
	for s := range g.possible {
		kind := [...]value.Kind{value.Bool, value.Decimal, value.Decimal, value.Float, value.Date, value.Date, value.Date}[s]
		g.possible[s] = r.declared == nil || declared.Kind.IsNumber() && kind.IsNumber() || declared.Kind.IsTime() && kind.IsTime()
	}
	exclude := func(s textNotation, given bool) { g.possible[s] = g.possible[s] && !given }
	exclude(pointNotation, r.Decimal == ",")
	exclude(commaNotation, r.Decimal == ".")
	exclude(dayFirstNotation, r.DateOrder == "mdy")
	exclude(monthFirstNotation, r.DateOrder == "dmy")
	return g
}

// addCell excludes the formats that cannot parse text. isText is true if the file marks the cell as text.
func (g *columnInference) addCell(text string, isText bool, path string, line int) {
	if isText && g.declared == nil {
		g.possible = [notationCount]bool{}
	}
	if text == "" {
		return
	}
	g.cellCount++
	if g.expected.Kind != value.Null && !g.hasMismatch {
		_, ok := parseTypedText(text, g.expected, g.dialect.Zone)
		g.hasMismatch = !ok
	}
	plain, isPlain := parsePlainNumber(text)
	if isPlain || isPaddedNumber(text) {
		g.numberCount++
	}
	if !isPlain && g.firstNonNumeric.text == "" && !isDigits(text) {
		g.firstNonNumeric = locatedCell{text, path, line}
	}
	isInteger := isPlain && plain.IsInt()
	g.hasMarks = g.hasMarks || !isInteger && !isDigits(strings.TrimPrefix(text, "-"))
	var first value.Value
	for s := range notationCount {
		if !g.possible[s] {
			continue
		}
		v, ok := plain, true
		if !isPlain || s != pointNotation && (s != floatNotation || len(text) > exactFloatDigits) {
			v, ok = s.parse(text)
		}
		g.possible[s] = ok
		if !ok || s == floatNotation {
			continue
		}
		if v.Kind().IsNumber() {
			g.integerDigits[s], g.scale[s] = max(g.integerDigits[s], v.Digits()-v.Scale()), max(g.scale[s], v.Scale())
			g.exceedsInt64 = g.exceedsInt64 || v.Kind() == value.Decimal && v.Scale() == 0
		} else {
			g.time.addText(v, g.dialect)
		}
		if first.IsNull() {
			first = v
		} else if g.firstAmbiguous.text == "" && !first.Equal(v) {
			g.firstAmbiguous = locatedCell{text, path, line}
		}
	}
}

func isPaddedNumber(text string) bool {
	bare := strings.TrimSpace(text)
	if len(bare) == len(text) {
		return false
	}
	_, ok := parsePlainNumber(bare)
	return ok
}

// getDecimalMark returns the decimal mark that the column's cells determine, or "".
func (g *columnInference) getDecimalMark() string {
	switch point, comma := g.possible[pointNotation], g.possible[commaNotation]; {
	case point && !comma && g.scale[pointNotation] > 0:
		return "."
	case comma && !point && g.scale[commaNotation] > 0:
		return ","
	default:
		return ""
	}
}

// column is a column whose type and text format are resolved.
type column struct {
	value.Field
	// read converts a cell that is not empty.
	read func(text string) value.Value
	// quotedEmpty is the value of the cell "": empty text in a text column, and otherwise NULL.
	quotedEmpty value.Value
}

func (c *column) readCell(field cell) value.Value {
	switch {
	case field.text != "":
		return c.read(field.text)
	case field.isQuoted:
		return c.quotedEmpty
	default:
		return value.Value{}
	}
}

// resolveAmbiguity selects one format for the ambiguous cell, or returns an error that names the flag to set.
func (g *columnInference) resolveAmbiguity(mark string, separator rune) error {
	switch p := &g.possible; {
	case g.firstAmbiguous.text == "":
	case p[pointNotation] && p[commaNotation] && (mark != "" || separator == ','):
		p[pointNotation], p[commaNotation] = mark != ",", mark == ","
	case p[pointNotation] && p[commaNotation] && separator != ';' && !strings.Contains(g.firstAmbiguous.text, ","):
		p[commaNotation] = false
	case p[pointNotation] && p[commaNotation]:
		return g.newDecimalMarkError()
	case p[dayFirstNotation] && p[monthFirstNotation]:
		return fmt.Errorf("%s in column %s may have the day or the month first; give --date-order dmy or --date-order mdy", g.firstAmbiguous, g.name)
	}
	return nil
}

func (g *columnInference) newDecimalMarkError() error {
	return fmt.Errorf("%s in column %s may have a decimal mark or a thousands separator; give --decimal . or --decimal ,", g.firstAmbiguous, g.name)
}

// mayBeList reports whether the cells, though numbers in spelling s, may as well be lists or codes:
// they are grouped and none has a fraction ("101,102"), or their decimal mark is the file's separator ("1,2").
func (g *columnInference) mayBeList(s textNotation, mark string, separator rune) bool {
	isGroupedOnly := (s == pointNotation || s == commaNotation) && g.scale[s] == 0
	isKnownNumber := g.Decimal != "" || g.declared != nil || g.expected.Kind.IsNumber() || s == commaNotation && mark == ","
	return g.hasMarks && !isKnownNumber && (isGroupedOnly || s == commaNotation && separator == ',')
}

// resolveColumn selects the column's type. mark is the file's decimal mark, if it is known.
func (g *columnInference) resolveColumn(mark string, separator rune) (column, error) {
	switch kind := g.expected.Kind; {
	case kind != value.Null && kind != value.Text && !g.hasMismatch:
		return g.newExpectedColumn(g.expected), nil
	case kind == value.Text || g.cellCount == 0:
		return g.newTextColumn(), nil
	}
	if (g.declared != nil || g.expected.Kind.IsNumber()) && mark == "" && separator == ',' && strings.Contains(g.firstAmbiguous.text, ",") && g.possible[pointNotation] && g.possible[commaNotation] {
		return column{}, g.newDecimalMarkError()
	}
	if err := g.resolveAmbiguity(mark, separator); err != nil {
		return column{}, err
	}
	mayBeList := false
	for s := range notationCount {
		if t := g.getType(s); g.possible[s] && t.Precision <= maxInferredPrecision {
			mayBeList = g.mayBeList(s, mark, separator)
			if mayBeList {
				break
			}
			return g.newTypedColumn(s, t), nil
		}
	}
	if g.hasMismatch && g.declared == nil { // so that only the rows with the mismatched cells differ
		return g.newExpectedColumn(value.AnyType), nil
	}
	g.explainTextColumn(mayBeList)
	return g.newTextColumn(), nil
}

// explainTextColumn notes, once, why a column that resembles numbers or dates is text.
func (g *columnInference) explainTextColumn(mayBeList bool) {
	switch {
	case g.firstNonNumeric.text == "" || g.declared != nil:
	case mayBeList:
		g.addNote("%s may be a number or a list, so column %s is read as text; --decimal . or --decimal , reads it as a number", g.firstNonNumeric, g.name)
	case twoDigitYear.MatchString(g.firstNonNumeric.text):
		g.addNote("%s has no four-digit year, so column %s is read as text; a query can convert it", g.firstNonNumeric, g.name)
	case 2*g.numberCount >= g.cellCount || numberWithUnit.MatchString(g.firstNonNumeric.text):
		g.addNote("%s is not a plain number, so column %s is read as text; a CREATE TABLE can give it a type", g.firstNonNumeric, g.name)
	}
	g.firstNonNumeric = locatedCell{}
}

func (g *columnInference) newTextColumn() column {
	c := column{Field: value.Field{Name: g.name, Type: value.TextType}, read: value.NewText}
	if k := g.declaredKind; k == value.Null || k == value.Text || k == value.Binary || k == value.Any {
		c.quotedEmpty = value.NewText("")
	}
	return c
}

// newExpectedColumn returns a column of type t that reads a cell in the expected type, or as text if it is no value of it.
func (g *columnInference) newExpectedColumn(t value.Type) column {
	return column{Field: value.Field{Name: g.name, Type: t}, read: func(text string) value.Value {
		if v, ok := parseTypedText(text, g.expected, g.dialect.Zone); ok {
			return v
		}
		return value.NewText(text)
	}}
}

func (g *columnInference) newTypedColumn(s textNotation, t value.Type) column {
	return column{Field: value.Field{Name: g.name, Type: t}, read: func(text string) value.Value {
		v, _ := s.parse(text) // addCell has validated it
		if t.Kind == value.Decimal {
			return value.Rescale(v, int(t.Scale), value.HalfUp)
		}
		return widenTime(v, t.Kind, g.dialect.Zone)
	}}
}

func (g *columnInference) getType(s textNotation) value.Type {
	switch {
	case s == boolNotation:
		return value.BoolType
	case s == floatNotation:
		return value.DoubleType
	case s >= yearFirstNotation:
		return g.time.getTextType(g.dialect)
	case g.scale[s] == 0 && !g.exceedsInt64:
		return value.BigIntType
	default:
		return value.DecimalType(min(max(g.integerDigits[s], 1)+g.scale[s], 1000), g.scale[s])
	}
}
