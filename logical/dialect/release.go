package dialect

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Release is an engine's version as it reports it, such as "3.40.1" or "10.11.19-MariaDB".
type Release string

var releaseNumber = regexp.MustCompile(`\d+`)

// Before reports whether r is older than the given version. The empty release is the newest.
func (r Release) Before(version ...int) bool {
	var numbers []int
	for _, digits := range releaseNumber.FindAllString(string(r), len(version)) {
		n, _ := strconv.Atoi(digits)
		numbers = append(numbers, n)
	}
	return numbers != nil && slices.Compare(numbers, version) < 0
}

// IsMariaDB reports whether r is a MariaDB release.
func (r Release) IsMariaDB() bool { return strings.Contains(string(r), "MariaDB") }

// ForRelease returns the dialect with the defaults of release r.
func (d *Dialect) ForRelease(r Release) *Dialect {
	out := *Of(d.Family)
	out.Release = r
	if r != "" {
		out.adjustForRelease(&out, r)
	}
	return &out
}
