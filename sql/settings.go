package sql

import (
	"strings"

	"github.com/planlab/planlab/sql/ast"
)

// applySetting executes stmt. A user variable can save a setting and restore it, as in mysqldump's output.
func (a *analyzer) applySetting(stmt *ast.Set) {
	set := *stmt
	switch {
	case strings.HasPrefix(set.Name, "@"):
		a.assignUserVariable(stmt)
		delete(a.session.savedSettings, strings.ToLower(set.Name))
		if name, isSetting := strings.CutPrefix(strings.ToLower(set.Value), "@@"); isSetting {
			saved, isSet := a.Setting(strings.TrimPrefix(name, "session."))
			a.session.savedSettings[strings.ToLower(set.Name)] = ast.Set{Value: saved, Reset: !isSet}
		}
		return
	case a.IsIgnoredSetting(set.Name):
		return
	case strings.HasPrefix(set.Value, "@"):
		saved, exists := a.session.savedSettings[strings.ToLower(set.Value)]
		if !exists {
			a.failf(set.Pos, "the user variable %s does not hold a saved setting", set.Value)
		}
		set.Value, set.Reset = saved.Value, saved.Reset
	}
	d := a.ResetSetting(set.Name)
	if !set.Reset {
		changed, err := d.Set(set.Name, set.Value)
		if _, isTemporary := a.session.savedSettings["@saved_"+abbreviateSetting(set.Name)]; err != nil && isTemporary && a.source.isDump {
			return // it applies to one routine or view, after which the dump restores it
		}
		d = a.withPos(set.Pos).unwrap(changed, err)
	}
	previous, changesKeys := a.session.catalog, d.NameKey("A") != a.NameKey("A")
	a.session.dialect, a.Dialect = d, d
	if changesKeys {
		a.session.catalog = map[string]*catalogEntry{}
		for _, entry := range previous {
			a.session.putEntry(entry)
		}
	}
	a.session.catalogVersion++
}

// abbreviateSetting returns the name under which mysqldump saves the setting name.
func abbreviateSetting(name string) string {
	return strings.Replace(strings.ToLower(name), "collation_", "col_", 1)
}
