package frame_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/planlab/planlab/frame"
)

func Example() {
	events := frame.NewSession(context.Background()).Read("../examples/events.csv")
	perDevice := events.DropDuplicates().GroupBy("device").Agg("count(*) AS events").OrderBy("device")
	if err := perDevice.Show(os.Stdout); err != nil {
		log.Fatal(err)
	}
	fmt.Println(perDevice.Diff().Verdict)
	// Output:
	// device  events
	// ------  ------
	// fan          2
	// pump         3
	// valve        2
	// (3 rows)
	// same
}
