package pyspark

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Action is a call in a job that makes Spark compute rows.
type Action struct {
	// Name is the method that the job called, such as "collect" or "toPandas". It is "write" for every write.
	Name string
	// File is relative to the working directory if it is inside that.
	File string
	Line int
}

// FormatLocation returns FILE:LINE.
func (a Action) FormatLocation() string { return fmt.Sprintf("%s:%d", a.File, a.Line) }

func (a Action) String() string { return a.Name + " at " + a.FormatLocation() }

// Filter selects actions. A pattern is the name of an action, the last elements of a file's path, or those and ":LINE".
type Filter struct {
	// Only, if not empty, has the patterns of which an action must match one, and Skip those of which it must match none.
	Only, Skip []string
	// MaxRepeats, if not zero, bounds the checks of an action that runs many times, such as one in a loop.
	MaxRepeats int
}

func (f Filter) isSelected(a Action) bool {
	return (len(f.Only) == 0 || slices.ContainsFunc(f.Only, a.matchesPattern)) && !slices.ContainsFunc(f.Skip, a.matchesPattern)
}

func (a Action) matchesPattern(pattern string) bool {
	file := strings.TrimSuffix(pattern, ":"+strconv.Itoa(a.Line))
	return strings.EqualFold(pattern, a.Name) || strings.HasSuffix(filepath.ToSlash("/"+a.File), filepath.ToSlash("/"+shortenPath(file)))
}

// shortenPath returns path relative to the working directory if it is inside that.
func shortenPath(path string) string {
	directory, _ := os.Getwd() // on error, path stays as it is
	if relative, err := filepath.Rel(directory, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Clean(path)
}

// callEvent is the hook's first message about a call.
type callEvent struct {
	Protocol int `json:"protocol"`
	// Method is the intercepted method. Callers lists PySpark's functions on the stack, from the innermost.
	Method  string   `json:"method"`
	Callers []string `json:"callers"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	// Receiver is the Python class of the method's object.
	Receiver string `json:"receiver"`
	// Strings and Integers hold the arguments of those types by parameter name.
	Strings  map[string]string `json:"strings"`
	Integers map[string]int64  `json:"integers"`
	// Lengths has the length of each argument that is a list or a dictionary.
	Lengths map[string]int `json:"lengths"`
}

// returnEvent is the hook's message after the call has returned.
type returnEvent struct {
	// Length is that of the result, if it is a list.
	Length int `json:"length"`
}

// The intercepted methods that are not actions.
const (
	sqlMethod     = "sql"
	connectMethod = "__init__"
	// checkMethod is a call of check_dataframe, which has no returnEvent.
	checkMethod = "check"
)

// decoratorNames are the functions that PySpark's decorators put on the stack.
var decoratorNames = []string{"wrapper", "wrapped", "inner"}

func (e *callEvent) isWrite() bool { return strings.HasPrefix(e.Receiver, "DataFrameWriter") }

// getAction returns the action of e, which is named after the outermost public function of PySpark on the stack.
func (e *callEvent) getAction() Action {
	a := Action{Name: e.Method, File: shortenPath(e.File), Line: e.Line}
	for _, caller := range e.Callers {
		if !strings.HasPrefix(caller, "_") && !strings.HasPrefix(caller, "<") && !slices.Contains(decoratorNames, caller) {
			a.Name = caller
		}
	}
	switch {
	case e.isWrite():
		a.Name = "write"
	case e.Method == connectMethod:
		a.Name = "connect"
	}
	return a
}
