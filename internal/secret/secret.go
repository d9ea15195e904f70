// Package secret redacts the passwords and tokens of connection strings in messages.
package secret

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

// Mask replaces a secret in a message.
const Mask = "***"

// compileLazily returns a function that compiles expression on its first call, since most runs print no error.
func compileLazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const secretKey = `(?:password|passwd|pwd|token)`

var (
	// urlPassword extends to the last @, since a password that is not percent-encoded may contain any character.
	urlPassword  = compileLazily(`(\w://[^\s:/]*:)(\S+)@`)
	keyValue     = compileLazily(`(?i)(` + secretKey + `=)('[^']*'|"[^"]*"|[^\s;&]+)`)
	urlParameter = compileLazily(`(?i)(\w://\S*[?&;]\w*` + secretKey + `=)[^\s;&]+`)

	connectionString = compileLazily(`(?is)^[^\s'"]*?(?:` +
		`\b(?:postgres|postgresql|mysql|mariadb|sc)(?:\+\w+)?:/{1,2}` + // an engine's URL
		`|\w://(?:[^\s:/]*:.*@|\S*[?&;]\w*` + secretKey + `=)` + // any URL with credentials
		`|:.*@(?:tcp|unix)\()` + // a DSN of go-sql-driver/mysql
		`|^(?:-+[\w-]+=)?(?:\w+=)?(?:host|hostaddr|server|port|dbname|database|user|uid|sslmode|driver)\s*=.*` +
		secretKey + `\s*=`) // keywords, as in libpq and ODBC
	passwordAssignment = compileLazily(`(?i)^(?:-+[\w-]+=)?\w*(?:password|passwd|_pwd|token)=`)
)

// Redact masks the passwords and tokens of the URLs in text.
func Redact(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlParameter().ReplaceAllString(urlPassword().ReplaceAllString(text, "${1}"+Mask+"@"), "${1}"+Mask)
}

// Extract returns the passwords and tokens that a command line contains, in URLs or as key=value.
func Extract(command string) (secrets []string) {
	for _, expression := range []*regexp.Regexp{urlPassword(), keyValue()} {
		for _, match := range expression.FindAllStringSubmatch(command, -1) {
			secrets = append(secrets, strings.Trim(match[2], `'"`))
		}
	}
	return secrets
}

// IsConnectionString reports whether a command's argument is a database URL, or another connection string with credentials.
// SQL that only mentions one is not.
func IsConnectionString(argument string) bool {
	return strings.ContainsAny(argument, ":=") && connectionString().MatchString(argument)
}

// IsAssignment reports whether a command's argument starts like password=... or PGPASSWORD=...
func IsAssignment(argument string) bool {
	return strings.Contains(argument, "=") && passwordAssignment().MatchString(argument)
}

// NormalizeURL percent-encodes each @ of a URL's password. It refuses a URL whose password seems to contain
// an unencoded /, ? or #, since a parser would take part of it for the host or the database, which errors show.
func NormalizeURL(address string) (string, error) {
	scheme, rest, isURL := strings.Cut(address, "://")
	if !isURL {
		return address, nil
	}
	end := strings.IndexAny(rest+"/", "/?#")
	authority, tail := rest[:end], rest[end:]
	path, query, _ := strings.Cut(tail, "?")
	misplaced := strings.Contains(path, "@")
	for parameter := range strings.SplitSeq(query, "&") {
		key, _, _ := strings.Cut(parameter, "=")
		misplaced = misplaced || strings.Contains(key, "@")
	}
	if misplaced {
		return "", errors.New("the engine's URL has an @ after its host; percent-encode /, ?, # and @ in a password or a database name")
	}
	return scheme + "://" + strings.Replace(authority, "@", "%40", max(strings.Count(authority, "@")-1, 0)) + tail, nil
}
