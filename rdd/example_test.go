package rdd_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/planlab/planlab/rdd"
)

// Deduplicating the lines of some files: map each line to a key, shuffle, and emit each key once.
func Example() {
	files := []string{"../examples/day1.txt", "../examples/day2.txt"}
	texts := rdd.Source(rdd.NewContext(context.Background()), "files", len(files), func(i int, yield func(string) bool) error {
		text, err := os.ReadFile(files[i])
		yield(strings.TrimSuffix(string(text), "\n"))
		return err
	})
	lines := texts.FlatMap(func(text string) []string { return strings.Split(text, "\n") })
	distinct := lines.ReduceByKey(rdd.By(func(line string) string { return line }), func(first, _ string) string { return first })
	fmt.Println(distinct.Count())
	// Output: 11 <nil>
}
