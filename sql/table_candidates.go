package sql

import (
	"slices"
	"strings"
)

// listTableCandidates returns the sorted names of the script's tables, followed by those of the engine's tables, with the
// ones most similar to the unknown name first.
func (s *Session) listTableCandidates(parts []string) (candidates []string) {
	for _, entry := range s.catalog {
		candidates = append(candidates, entry.name)
	}
	slices.Sort(candidates)
	if s.ListTables == nil {
		return candidates
	}
	name, qualifier := strings.Join(parts, "."), append([]string{""}, parts...)[len(parts)-1]
	engineTables, scores := s.ListTables(qualifier), map[string]int{}
	engineTables = slices.DeleteFunc(engineTables, func(table string) bool { return s.findEntry(table) != nil })
	for _, table := range engineTables {
		scores[table] = countSharedBigrams(strings.ToLower(name), strings.ToLower(table))
	}
	slices.Sort(engineTables)
	slices.SortStableFunc(engineTables, func(a, b string) int { return scores[b] - scores[a] })
	return append(candidates, engineTables...)
}

// countSharedBigrams returns the number of two-byte substrings of a that occur in b.
func countSharedBigrams(a, b string) (count int) {
	for i := range len(a) - 1 {
		if strings.Contains(b, a[i:i+2]) {
			count++
		}
	}
	return count
}
