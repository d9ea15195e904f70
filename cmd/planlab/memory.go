package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/physical"
)

// ballast is never accessed, so it uses no physical memory. It reduces garbage collection frequency on the small heap of a campaign.
var ballast []byte //nolint:unused // it only has to be reachable

// registerMemoryFlag adds --memory-limit, which sets the Go runtime's memory limit.
func registerMemoryFlag(root *cobra.Command) {
	limit := root.PersistentFlags().String("memory-limit", "",
		"the `size`, such as 512MB, above which rows spill to disk (default: half of the memory, and at most 8GB)")
	root.PersistentPreRunE = func(*cobra.Command, []string) (err error) {
		bytes := memory.Limit()
		if *limit != "" {
			bytes, err = physical.ParseBytes(*limit)
			if err != nil || bytes < memory.MinLimit {
				return fmt.Errorf("--memory-limit must be a size of at least %dMB, such as 512MB or 2GB, got %q", memory.MinLimit>>20, *limit)
			}
		}
		debug.SetMemoryLimit(bytes)
		ballast = make([]byte, min(bytes/32, 32<<20))
		return nil
	}
}
