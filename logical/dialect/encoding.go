package dialect

import (
	"strings"

	"github.com/planlab/planlab/logical/value"
)

// IsNonUTF8Text reports whether t is text that the engine stores in another encoding than UTF-8.
func (d *Dialect) IsNonUTF8Text(t value.Type) bool {
	if t.Kind != value.Text {
		return false
	}
	if collation := t.Collation(); collation != nil && d.CollationPrecedence == WiderCharsetWins {
		return !strings.HasPrefix(getCharset(d.CollationName(collation)), "utf8")
	}
	return d.NonUTF8Encoding
}
