package dialect

// HasSameSemantics reports whether the settings of d and other have the same effect on results.
func (d *Dialect) HasSameSemantics(other *Dialect) bool {
	computeFingerprint := func(rules Dialect) string {
		rules.Settings, rules.ConnectionSettings, rules.base = nil, nil, nil
		return rules.computeFingerprint()
	}
	return computeFingerprint(*d) == computeFingerprint(*other)
}
