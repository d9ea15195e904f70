package physical

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/planlab/planlab/logical/dialect"
)

// Settings are the Spark settings that control the planner and the executor.
type Settings struct {
	// BroadcastBytes is spark.sql.autoBroadcastJoinThreshold. Below zero, only a hint broadcasts a hash join.
	BroadcastBytes int64
	// Partitions is spark.sql.shuffle.partitions.
	Partitions int
	// Parallelism is spark.sql.leafNodeDefaultParallelism: the partitions of a small table, and of a small exchange once coalesced.
	Parallelism int
	// Coalesces is spark.sql.adaptive.coalescePartitions.enabled.
	Coalesces bool
	// ReusesExchanges is spark.sql.exchange.reuse.
	ReusesExchanges bool
	// PrefersSortMerge is spark.sql.join.preferSortMergeJoin. If true, a shuffled hash join requires a hint.
	PrefersSortMerge bool
}

// MaxPartitions is the upper bound of Partitions and Parallelism.
const MaxPartitions = 10_000

// ReadSettings parses d.Settings, and uses the default for each unset value.
func ReadSettings(d *dialect.Dialect) (Settings, error) {
	s := Settings{BroadcastBytes: 10 << 20, Partitions: 200, Parallelism: 4, Coalesces: true, ReusesExchanges: true}
	for _, setting := range d.Settings {
		var err error
		switch strings.ToLower(setting.Name) {
		case "spark.sql.autobroadcastjointhreshold":
			s.BroadcastBytes, err = ParseBytes(setting.Value)
		case "spark.sql.shuffle.partitions":
			s.Partitions, err = parsePartitions(setting.Value)
		case "spark.sql.leafnodedefaultparallelism":
			s.Parallelism, err = parsePartitions(setting.Value)
		case "spark.sql.adaptive.coalescepartitions.enabled", "spark.sql.adaptive.enabled":
			s.Coalesces, err = parseBool(setting.Value)
		case "spark.sql.exchange.reuse":
			s.ReusesExchanges, err = parseBool(setting.Value)
		case "spark.sql.join.prefersortmergejoin":
			s.PrefersSortMerge, err = parseBool(setting.Value)
		}
		if err != nil {
			return s, fmt.Errorf("setting %s = %s: %w", setting.Name, setting.Value, err)
		}
	}
	return s, nil
}

func parseBool(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("expected true or false")
	}
	return on, nil
}

func parsePartitions(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > MaxPartitions {
		return 0, fmt.Errorf("expected an integer from 1 to %d", MaxPartitions)
	}
	return n, nil
}

// ParseBytes parses a size such as 1024, 10MB or 2g. Units are powers of 1024.
func ParseBytes(text string) (int64, error) {
	unit := strings.TrimLeft(text, "-0123456789")
	shift, known := map[string]int{"": 0, "k": 10, "m": 20, "g": 30, "t": 40}[strings.TrimRight(strings.ToLower(strings.TrimSpace(unit)), "ib")]
	n, err := strconv.ParseInt(text[:len(text)-len(unit)], 10, 64-shift)
	if err != nil || !known {
		return 0, fmt.Errorf("expected a size such as 512MB")
	}
	return n << shift, nil
}
