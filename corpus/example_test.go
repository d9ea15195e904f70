package corpus_test

import (
	"context"
	"fmt"
	"log"

	"github.com/planlab/planlab/corpus"
	"github.com/planlab/planlab/engine/builtin"
)

func ExampleFile_Replay() {
	file, err := corpus.Parse("sum.test", "query I\nSELECT 1 + 1\n----\n2\n")
	if err != nil {
		log.Fatal(err)
	}
	e, err := builtin.New(builtin.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := file.Replay(context.Background(), e, nil, func(r corpus.Result) { fmt.Println(r.Line, r.Status) }); err != nil {
		log.Fatal(err)
	}
	// Output: 1 passed
}
