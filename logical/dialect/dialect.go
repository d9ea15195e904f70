// Package dialect defines, as data, how each engine parses and evaluates SQL.
//
// Each dialect is one file. The parsers, the analyzer, the function catalogue, the SQL printer and the query generator
// read its named capabilities, and never test which dialect it is. Every capability is off by default.
// A Dialect is immutable: ForRelease and Set return adjusted copies.
package dialect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/planlab/planlab/logical/value"
)

// Family identifies a dialect, regardless of release and settings.
type Family uint8

// The dialects. MariaDB is treated as a release of MySQL.
const (
	Spark Family = iota + 1
	MySQL
	Postgres
	DuckDB
	SQLite
)

// Dialect holds the rules of one engine release under one connection's settings.
type Dialect struct {
	Name   string
	Family Family
	// Aliases are other names that sqllogictest files use for the engine.
	Aliases []string
	// Release is the release that the rules were adjusted for. Empty means the built-in engine, which follows the newest.
	Release Release
	// Settings are the SET statements in effect, in order.
	Settings []Setting
	// ConnectionSettings are the settings that the connection already had.
	ConnectionSettings []Setting
	// Definitions are the types and collations that the script has created, in order.
	Definitions []Definition
	// base is the dialect before Settings were applied.
	base *Dialect
	// Features is the set of optional syntax that the engine has. planlab parses the rest too, but never prints it.
	Features Feature
	// Functions is the dialect's function list, which all of its releases share.
	Functions *FunctionList `identity:"-"`

	statementRules *StatementRules `identity:"-"`
	// resultSettings maps each setting that changes results to the function that applies it.
	resultSettings map[string]settingFunc `identity:"-"`
	// scriptOnlySettings are those that restore a bug and are on by default in some release. Only a script's SET applies them.
	scriptOnlySettings []string
	// readOnlySettings are the resultSettings that a connection has but SET cannot change.
	readOnlySettings []string
	// plannerPrefixes are the lower-case prefixes of the settings that affect only the choice of plan.
	plannerPrefixes []string `identity:"-"`
	// adjustForRelease changes the defaults to those of release r of the real engine.
	adjustForRelease func(d *Dialect, r Release)

	Syntax
	Grammar
	QuerySyntax
	Naming
	Analysis
	Printing
	Storage
	Arithmetic
	Coercion
	Strings
	CollationRules
	CustomTypeRules
	Times
	TypeSyntax `identity:"-"`
	FunctionRules
	Fuzzing Fuzzing `identity:"-"`

	// NullsFirstAscending and NullsFirstDescending are the default NULL ordering for each sort direction.
	NullsFirstAscending, NullsFirstDescending bool
	// ScalarSubqueryTakesFirstRow allows a scalar subquery to return several rows, and uses the first.
	ScalarSubqueryTakesFirstRow bool
	// ScalarSubqueryKeepsOrder makes that the first row by the subquery's ORDER BY. Otherwise it is any row.
	ScalarSubqueryKeepsOrder bool
	// RowsAreStructs compares (a, b) as one value, in which NULL equals NULL.
	RowsAreStructs bool
	// FirstIndex is the subscript of an array's first element, and BadIndex the outcome of a subscript that is out of range.
	FirstIndex int
	BadIndex   Outcome
	// DatePlusIntervalIsDate gives date + interval the type DATE if the interval has only days and months.
	DatePlusIntervalIsDate bool
	// DateDifferenceIsInterval makes date - date an interval, not a count of days.
	DateDifferenceIsInterval bool
	// Zone is the session's time zone. Conversions between instants and local times use it.
	Zone *time.Location
}

// Naming holds the rules of name resolution.
type Naming struct {
	// FoldsNames converts unquoted names to lower case and then matches exactly. CaseSensitive matches exactly without folding.
	FoldsNames, CaseSensitive bool
	// SelectSeesAliases, WhereSeesAliases and HavingSeesAliases allow select-list aliases in that clause.
	SelectSeesAliases, WhereSeesAliases, HavingSeesAliases bool
	// ColumnsShadowAliases prefers an input column to an alias in HAVING, even one that is not grouped.
	ColumnsShadowAliases bool
	// SortSeesAliasesFirst prefers an alias to an input column inside an ORDER BY expression too.
	SortSeesAliasesFirst bool
	// GroupByNumberIsConstant and OrderByNumberIsConstant treat an integer literal as a constant, not as an ordinal.
	GroupByNumberIsConstant, OrderByNumberIsConstant bool
	// BareColumns allows a column that is neither grouped nor aggregated. The value of any row is valid.
	BareColumns bool
	// BareColumnsFollowExtreme takes bare columns from the row of the query's only MIN or MAX.
	BareColumnsFollowExtreme bool
	// GroupByKeyDeterminesColumns allows a bare column when its table's primary key is grouped.
	GroupByKeyDeterminesColumns bool
	// HavingWithoutGroupIsFilter treats HAVING with no GROUP BY or aggregate as WHERE.
	HavingWithoutGroupIsFilter bool
	// UsingKeepsPosition keeps USING columns at their positions in the left input instead of moving them first.
	UsingKeepsPosition bool
	// RightJoinListsRightFirst puts the right input's columns first in a RIGHT JOIN with USING.
	RightJoinListsRightFirst bool
	// ImplicitLateral allows any subquery in FROM to reference the preceding tables.
	ImplicitLateral bool
	// ImplicitRecursion allows a CTE to reference itself without RECURSIVE.
	ImplicitRecursion bool
	// ValuesColumn and FirstValuesColumn name the columns of VALUES: "col" and 1 give col1, col2.
	ValuesColumn      string
	FirstValuesColumn int
}

// Strings holds the rules of string comparison, padding and length.
type Strings struct {
	Collation *value.Collation
	// NullSeparatorGivesNull makes string_agg NULL if its separator is NULL.
	NullSeparatorGivesNull bool
	// ASCIICase restricts upper and lower to ASCII letters.
	ASCIICase bool
	// NonUTF8Encoding is true if the database stores text in another encoding, so its string functions are delegated.
	NonUTF8Encoding bool
	// LikeFold is applied to each character of both operands of LIKE. Nil means no folding.
	LikeFold func(rune) rune
	// LikeEscape is the default escape character of LIKE. Zero means no escape character.
	LikeEscape rune
	// PadsChar pads CHAR(n) with spaces, which comparisons ignore. TrimsChar removes trailing spaces on assignment.
	PadsChar, TrimsChar bool
	// CharToTextTrims removes the padding when CHAR(n) is cast to text.
	CharToTextTrims bool
	// EnforcesLength rejects text longer than its column. CastTruncates truncates it in a cast.
	EnforcesLength, CastTruncates bool
}

// Feature is a bit set of the syntax that some engines lack.
type Feature uint32

// The features.
const (
	FullJoin Feature = 1 << iota
	SemiJoin
	Lateral
	// CorrelatedTable is an outer reference from a subquery in FROM.
	CorrelatedTable
	SetOpAll
	Quantifiers
	NullsOrder
	AggregateFilter
	GroupingSets
	GroupsFrame
	IgnoreNulls
	TryCast
	Nesting
	DistinctWindow
	// LimitInIn is LIMIT directly inside an IN subquery.
	LimitInIn
	// OffsetAlone is OFFSET with no LIMIT.
	OffsetAlone
	IsDistinctFrom
	// Constraints are PRIMARY KEY, UNIQUE and indexes.
	Constraints
	Recursion
)

// Supports reports whether the engine has syntax for all of f.
func (d *Dialect) Supports(f Feature) bool { return d.Features&f == f }

// NullsFirst reports whether NULLs sort first by default in the given direction.
func (d *Dialect) NullsFirst(descending bool) bool {
	if descending {
		return d.NullsFirstDescending
	}
	return d.NullsFirstAscending
}

// SameName reports whether the identifiers a and b, as the lexer returned them, are equal in d.
func (d *Dialect) SameName(a, b string) bool {
	return a == b || !d.FoldsNames && !d.CaseSensitive && strings.EqualFold(a, b)
}

// NameKey returns a map key for name. Two names have equal keys if and only if SameName is true for them.
func (d *Dialect) NameKey(name string) string {
	if d.FoldsNames || d.CaseSensitive {
		return name
	}
	return strings.ToLower(name)
}

// All returns the dialects, for the newest releases and default settings.
func All() []*Dialect { return []*Dialect{&spark, &mysql, &postgres, &duckdb, &sqlite} }

// Of returns the dialect of one family.
func Of(f Family) *Dialect {
	for _, d := range All() {
		if d.Family == f {
			return d
		}
	}
	return nil
}

// Named returns the dialect called name.
func Named(name string) (*Dialect, error) {
	var names []string
	for _, d := range All() {
		if strings.EqualFold(d.Name, name) {
			return d, nil
		}
		names = append(names, d.Name)
	}
	last := len(names) - 1
	return nil, fmt.Errorf("unknown dialect %q; the dialects are %s and %s", name, strings.Join(names[:last], ", "), names[last])
}

// IsSameDialect reports whether d and other differ at most in release and settings.
func (d *Dialect) IsSameDialect(other *Dialect) bool { return d.Family == other.Family }

// HasName reports whether name is the dialect's Name or one of its Aliases.
func (d *Dialect) HasName(name string) bool {
	return name == d.Name || slices.Contains(d.Aliases, name)
}

// Default returns the dialect that applies if neither the user nor the engine specifies one.
func Default() *Dialect { return &spark }
