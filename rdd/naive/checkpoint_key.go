package naive

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
)

// keyVersion is part of every checkpoint key. Increment it when a release changes the rows that any plan returns.
const keyVersion = 2

// fingerprintViews returns a key for each view, which changes with its plan, the rows of its tables,
// the dialect and its settings, and the clock if the view reads it. views must be in dependency order.
func fingerprintViews(views []*logical.View, d *dialect.Dialect, now time.Time) map[*logical.View]logical.Fingerprint {
	viewKeys, tableKeys := map[*logical.View]logical.Fingerprint{}, map[*logical.Table]logical.Fingerprint{}
	hasher := logical.Fingerprinter{
		ViewKey: func(v *logical.View) logical.Fingerprint { return viewKeys[v] },
		TableKey: func(t *logical.Table) logical.Fingerprint {
			if _, known := tableKeys[t]; !known {
				tableKeys[t] = fingerprintTable(t)
			}
			return tableKeys[t]
		},
	}
	environment := hasher.Hash(keyVersion, d)
	for _, v := range views {
		var clock int64
		logical.Visitor{OnExpr: func(e logical.Expr) {
			if call, ok := e.(*logical.Call); ok && call.Fn.Traits().ReadsClock {
				clock = now.UnixNano()
			}
		}}.VisitPlan(v.Plan)
		viewKeys[v] = hasher.Hash(environment, clock, *v)
	}
	return viewKeys
}

// fingerprintTable hashes a table's definition and rows.
func fingerprintTable(t *logical.Table) logical.Fingerprint {
	hash := xxh3.New()
	var encoded []byte
	abort.ThrowIfError(t.ForEachRow(func(r row) bool {
		encoded = r.AppendEncoded(encoded[:0])
		_, _ = hash.Write(encoded) // a hash accepts any write
		return true
	}))
	return logical.Fingerprinter{}.Hash(t, hash.Sum128())
}
