package fn

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// dateFormatSyntax is one engine's syntax for date format patterns.
type dateFormatSyntax struct {
	// token matches one field or one literal.
	token *regexp.Regexp
	// layouts maps each supported field to its Go time layout.
	layouts map[string]string
	// formatters holds the fields that have no Go layout. They cannot be parsed.
	formatters map[string]func(time.Time) string
	// copiesLetters is true if any text outside a field is a literal. Otherwise only separators are.
	copiesLetters bool
	// rejectsEmptyPattern is true if formatting with an empty pattern returns NULL.
	rejectsEmptyPattern bool
}

const dateSeparators = " -/:.,"

var (
	percentToken = regexp.MustCompile(`(?s)%.?|[^%]`)
	javaPatterns = dateFormatSyntax{
		token: regexp.MustCompile(`(?s)(?:'[^']*')+|\.S+|y+|M+|d+|H+|h+|m+|s+|E+|a+|.`),
		layouts: map[string]string{
			"yyyy": "2006", "yy": "06", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1", "dd": "02", "d": "2",
			"HH": "15", "hh": "03", "h": "3", "mm": "04", "ss": "05", ".SSS": ".000", ".SSSSSS": ".000000",
			"EEEE": "Monday", "EEE": "Mon", "E": "Mon", "a": "PM", "'T'": "T",
		},
		formatters: map[string]func(time.Time) string{"H": formatUnpadded(time.Time.Hour), "m": formatUnpadded(time.Time.Minute)},
	}
	mysqlPatterns = dateFormatSyntax{
		token: percentToken, copiesLetters: true, rejectsEmptyPattern: true,
		layouts: map[string]string{
			"%Y": "2006", "%y": "06", "%M": "January", "%b": "Jan", "%m": "01", "%c": "1", "%d": "02", "%e": "2",
			"%H": "15", "%h": "03", "%i": "04", "%s": "05", "%S": "05", "%T": "15:04:05", "%W": "Monday", "%a": "Mon",
			"%p": "PM", "%j": "002", "T": "T",
		},
	}
	numericCLayouts = map[string]string{"%Y": "2006", "%m": "01", "%d": "02", "%H": "15", "%M": "04", "%S": "05", "%j": "002", "T": "T"}
	cPatterns       = dateFormatSyntax{
		token: percentToken, copiesLetters: true,
		layouts: extendLayouts(numericCLayouts, map[string]string{
			"%y": "06", "%B": "January", "%b": "Jan", "%I": "03", "%A": "Monday", "%a": "Mon", "%p": "PM",
		}),
	}
	sqlitePatterns = dateFormatSyntax{
		token: percentToken, copiesLetters: true,
		layouts: extendLayouts(numericCLayouts, map[string]string{"%f": "05.000"}),
		formatters: map[string]func(time.Time) string{
			"%s": func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) },
			"%w": formatUnpadded(func(t time.Time) int { return int(t.Weekday()) }),
		},
	}
	postgresPatterns = dateFormatSyntax{
		token: regexp.MustCompile(`(?is)HH24|HH12|[a-z]+|.`), rejectsEmptyPattern: true,
		layouts: map[string]string{
			"YYYY": "2006", "YY": "06", "Mon": "Jan", "MM": "01", "DD": "02", "HH24": "15", "HH12": "03", "MI": "04",
			"SS": "05", "Dy": "Mon", "YYYYMM": "200601", "YYYYMMDD": "20060102",
			"yyyy": "2006", "mm": "01", "dd": "02", "hh24": "15", "mi": "04", "ss": "05",
		},
	}
)

func extendLayouts(base, layouts map[string]string) map[string]string {
	maps.Copy(layouts, base)
	return layouts
}

func formatUnpadded(getValue func(time.Time) int) func(time.Time) string {
	return func(t time.Time) string { return strconv.Itoa(getValue(t)) }
}

// formatTime formats each token of pattern separately, since adjacent Go layouts can combine into another one.
func (p dateFormatSyntax) formatTime(t time.Time, pattern string) string {
	return p.token.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case p.layouts[token] != "":
			return t.Format(p.layouts[token])
		case p.formatters[token] != nil:
			return p.formatters[token](t)
		case token[0] == '%' || !p.copiesLetters && strings.Trim(token, dateSeparators) != "":
			throwUnmodelled("%q in the date format %q", token, pattern)
		}
		return token
	})
}

func (p dateFormatSyntax) evaluateFormat(_ *callSite, a []value.Value) value.Value {
	if a[1].Text() == "" && p.rejectsEmptyPattern {
		return null
	}
	return value.NewText(p.formatTime(checkTimeRange(a[0]).Time(), a[1].Text()))
}

// translateLayout converts pattern to a Go time layout for parsing. It rejects literal letters and digits, which a layout
// cannot escape, and a year of two digits, whose century depends on the engine.
func (p dateFormatSyntax) translateLayout(pattern string) string {
	return p.token.ReplaceAllStringFunc(pattern, func(token string) string {
		if layout := p.layouts[token]; layout != "" && layout != "06" {
			return layout
		}
		if strings.Trim(token, dateSeparators) != "" {
			throwUnmodelled("parsing %q in the date format %q", token, pattern)
		}
		return token
	})
}

// evaluateParse accepts only text that is exactly the formatted result, since engines tolerate different deviations.
func (p dateFormatSyntax) evaluateParse(s *callSite, a []value.Value) value.Value {
	input, pattern := a[0].Text(), a[1].Text()
	layout := p.translateLayout(pattern)
	t, err := time.Parse(layout, input)
	hasAmbiguousHour := strings.Contains(layout, "3") && !strings.Contains(layout, "PM")
	switch {
	case err != nil && s.FormatMismatchIsBadCast:
		return throwOrReturnNull(s.BadCast, "%s does not match the format %s", a[0].Quoted(), a[1].Quoted())
	case err != nil || t.Year() == 0 || hasAmbiguousHour || !strings.EqualFold(p.formatTime(t, pattern), input):
		return throwUnmodelled("parsing %s with the format %s", a[0].Quoted(), a[1].Quoted())
	default:
		return convertTime(s.Dialect, value.NewTimestamp(t.UnixMicro()), s.resultType.Kind)
	}
}

func init() {
	defineScalar("date_format.java", listParams(timestamp, text), text, javaPatterns.evaluateFormat).withOptions(markNullOnlyOnNullInput)
	defineScalar("date_format.percent", listParams(timestamp, text), text, mysqlPatterns.evaluateFormat)
	defineScalar("strftime", listParams(timestamp, text), text, cPatterns.evaluateFormat).withOptions(markNullOnlyOnNullInput)
	defineScalar("to_char", listParams(timestamp, text), text, postgresPatterns.evaluateFormat)

	defineParser := func(id string, returnType value.Type, patterns dateFormatSyntax) *Scalar {
		return defineScalar(id, listParams(text, text), returnType, patterns.evaluateParse).withOptions(alwaysPrefersEngine)
	}
	defineParser("to_date.java", date, javaPatterns)
	defineParser("to_timestamp", instant, javaPatterns)
	defineParser("strptime", timestamp, cPatterns)
	defineParser("to_date.template", date, postgresPatterns)
	defineParser("str_to_date", timestamp, mysqlPatterns).
		withOptions(withTypeInference(func(d *dialect.Dialect, args []logical.Expr) value.Type {
			if pattern, _ := logical.LiteralValue(args[1]); strings.ContainsAny(pattern.Text(), "HhisST") {
				return d.DefaultTimestamp
			}
			return date
		}))
}
