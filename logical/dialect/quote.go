package dialect

import (
	"regexp"
	"strings"
)

// QuoteText returns s as a string literal.
func (d *Dialect) QuoteText(s string) string {
	if d.Escapes == NoEscapes {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return "'" + backslashEscaper.Replace(s) + "'"
}

// backslashEscaper also escapes "${", since Spark substitutes variables inside string literals.
var backslashEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\x00", `\0`, "${", `$\{`)

// QuoteName returns name as an identifier, unquoted only if it is not a keyword in any engine.
func (d *Dialect) QuoteName(name string) string {
	if isPlainName(name) {
		return name
	}
	quote := d.NameQuotes[:1]
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}

// numberedKeyword matches the keywords that end in a digit, which isPlainName would otherwise accept.
var numberedKeyword = regexp.MustCompile(`^(int|float|utf|sha|md|x5|point|s3)`)

// isPlainName reports whether name is one letter, or lower-case letters and then digits, as c1 is.
func isPlainName(name string) bool {
	letters := strings.TrimRight(name, "0123456789")
	if letters == "" || strings.Trim(letters, "abcdefghijklmnopqrstuvwxyz_") != "" || letters[0] == '_' {
		return false
	}
	return len(letters) == 1 || len(letters) < len(name) && !numberedKeyword.MatchString(name)
}
