package sqlengine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
)

// functionProperties describes all overloads of a function name.
type functionProperties struct {
	isVolatile bool
	// body is the definition of a macro, which is volatile if a function that it calls is.
	body string
}

var (
	// calledName matches a string literal, or a function name and its opening parenthesis.
	calledName = regexp.MustCompile("'[^']*'|([\\pL_][\\pL\\d_$]*)[\"`]?\\s*\\(")
	// clockReference matches the functions and keywords whose result depends on the time of the statement.
	clockReference = regexp.MustCompile(`(?i)\b(current_time|current_timestamp|localtime|localtimestamp|utc_time|utc_timestamp)\b|` +
		`\b(now|curtime|sysdate|timeofday|\w+_timestamp|get_current_time|current_localtime(stamp)?|unixepoch|julianday|time|datetime)` +
		`\s*\(\s*\)|\b(now|curtime|sysdate)\s*\(|'now'`)
)

// readsClock reports whether the result of call can depend on the time of the statement. Engines declare such a call
// stable, but a delegated call and the query that it checks are different statements.
func readsClock(call *logical.CallTemplate) bool {
	return clockReference.MatchString(strings.Join(call.Fragments, "?"))
}

// listCalledNames returns the lower-case name of each function that the SQL text calls.
func listCalledNames(text string) (names []string) {
	for _, match := range calledName.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			names = append(names, strings.ToLower(match[1]))
		}
	}
	return names
}

// callsVolatileFunction reports whether the SQL text calls a volatile function of functions, directly or through macros.
func callsVolatileFunction(functions map[string]functionProperties, text string) bool {
	names := listCalledNames(text)
	for i := 0; i < len(names); i++ {
		properties := functions[names[i]]
		if properties.isVolatile || clockReference.MatchString(properties.body) {
			return true
		}
		for _, name := range listCalledNames(properties.body) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return false
}

// callsAny reports whether the SQL text calls a function in names.
func callsAny(text string, names []string) bool {
	return slices.ContainsFunc(listCalledNames(text), func(name string) bool { return slices.Contains(names, name) })
}
