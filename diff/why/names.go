package why

import (
	"regexp"
	"slices"
	"strings"

	"github.com/planlab/planlab/logical"
)

// The patterns match the lower-case column names that conventionally have a role. They stand in for undeclared constraints.
var (
	referenceName = regexp.MustCompile(`(^|_)(id|uuid|key|code)$`)
	rangeEndName  = regexp.MustCompile(`(^|_)(end|ends|ended|stop|until|thru|through|expires?|expiry|expiration)(_|$|date|time)|(^|_)to(_?date|_ts|_dt)?$`)
	// versionName matches the columns that distinguish the versions of a row in a history table.
	versionName = regexp.MustCompile(`(^|_)(valid|effective|eff)_?(from|to|start|end|until|date|starting|ending)|^(as_of|snapshot)_|^(is_)?(current|latest)(_flag|_row)?$|^(_fivetran_active|version)$`)
	// childName matches the columns that distinguish the children of one parent.
	childName = regexp.MustCompile(`sku|product|item|line_?(n|id)|seq|position|(^|_)(tags?|type|kind|key|attribute)$`)
	// exclusionFlagName matches the flags that are often NULL in place of false.
	exclusionFlagName = regexp.MustCompile(`deleted|removed|archived|cancell?ed|(^|_)is_`)
	// relationAffix matches the parts of a relation's name that do not name its entity.
	relationAffix = regexp.MustCompile(`(_(data|raw|base|tmp|dim|table))+$`)
)

// hasName reports whether pattern matches the name of c, or of a column that c renames.
func (l *lineage) hasName(c *logical.Column, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(l.listAliases(c), func(alias *logical.Column) bool { return pattern.MatchString(strings.ToLower(alias.Name)) })
}

// isIdentifierName reports whether column conventionally identifies the rows of relation, as id and customer_id do in customers.
func isIdentifierName(relation, column string) bool {
	relation, column = relationAffix.ReplaceAllString(strings.ToLower(relation), ""), strings.ToLower(column)
	if column == "id" || column == "uuid" {
		return true
	}
	for _, suffix := range []string{"_id", "_key", "_code", "id", "key"} {
		if entity, ok := strings.CutSuffix(column, suffix); ok && len(entity) > 2 {
			forms := []string{entity, entity + "s", entity + "es", strings.TrimSuffix(entity, "y") + "ies"}
			return slices.ContainsFunc(forms, func(form string) bool { return strings.HasSuffix(relation, form) })
		}
	}
	return false
}
