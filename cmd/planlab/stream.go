package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/stream"
	"github.com/planlab/planlab/logical/value"
)

// streamFlags holds the flags that replay a query's deduplication as a stream.
type streamFlags struct {
	watermark string
	batchRows int
}

func (f *streamFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.watermark, "watermark", "",
		"replay the query's deduplication as a stream, with this event time and delay: `'COLUMN 10 minutes'`")
	cmd.Flags().IntVar(&f.batchRows, "batch-rows", 1000, "the number of rows per stream batch, in input order")
}

func (f *streamFlags) parseOptions() (stream.Options, error) {
	column, delay, _ := strings.Cut(strings.TrimSpace(f.watermark), " ")
	span, ok := value.ParseSpan(delay)
	if !ok || span.Months != 0 || span.TotalMicros() < 0 {
		return stream.Options{}, fmt.Errorf(
			"--watermark must be a column and a delay in days or smaller units, such as 'timestamp 10 minutes', got %q", f.watermark)
	}
	if f.batchRows < 1 {
		return stream.Options{}, fmt.Errorf("--batch-rows must be positive, got %d", f.batchRows)
	}
	return stream.Options{Column: column, Delay: time.Duration(span.TotalMicros()) * time.Microsecond, BatchRows: f.batchRows}, nil
}

// wrapEngine returns a stream.Engine that wraps e, or e itself if --watermark is not set.
func (f *streamFlags) wrapEngine(e engine.Engine) (engine.Engine, error) {
	if f.watermark == "" {
		return e, nil
	}
	options, err := f.parseOptions()
	return stream.Engine{Engine: e, Options: options}, err
}
