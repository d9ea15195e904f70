package checkpoint_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd"
	"github.com/planlab/planlab/rdd/checkpoint"
)

func ExampleDirectory() {
	directory, err := os.MkdirTemp("", "checkpoints")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(directory) }()
	for range 2 {
		rows := rdd.Map(rdd.Parallelize(rdd.NewContext(context.Background()), []int64{7}, 1), func(n int64) value.Row {
			fmt.Println("computed")
			return value.Row{value.NewInt(n)}
		})
		store := checkpoint.Directory(directory).Store("sevens", []value.Field{{Name: "n", Type: value.BigIntType}})
		fmt.Println(rows.CheckpointTo(store).Collect())
	}
	// Output:
	// computed
	// [(7)] <nil>
	// [(7)] <nil>
}
