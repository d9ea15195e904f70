package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/rdd/naive"
	"github.com/planlab/planlab/table"
)

func (a *app) newRunCommand() *cobra.Command {
	var in inputFlags
	var replay streamFlags
	var path, output string
	options := table.WriteOptions{Note: a.printNote}
	cmd := &cobra.Command{
		Use: "run SCRIPT", Short: "Print or save the rows from one path",
		Example: "  planlab run examples/first-per-window.sql -t events=examples/events.csv -o first.csv",
		RunE: func(cmd *cobra.Command, args []string) error {
			if path != "optimized" && path != "naive" {
				return fmt.Errorf("--path must be optimized or naive, got %q", path)
			}
			if output != "" {
				if err := table.CheckOutput(output, options.Overwrite); err != nil {
					return err
				}
			}
			var toSave []table.Rows
			err := a.forEachQuery(cmd, &in, args, func(w *workspace, q *logical.Query) error {
				options.Zone = w.dialect.Zone
				e, err := replay.wrapEngine(w.engine)
				switch {
				case err != nil:
					return err
				case path == "naive" && replay.watermark != "":
					return errors.New("--watermark cannot be combined with --path naive, which computes the batch result")
				case path == "naive":
					e = nil
				}
				rows, err := a.executeQuery(w, e, q, output != "" || a.format == "csv")
				toSave = append(toSave, rows)
				if err != nil || output != "" {
					return err
				}
				toSave = nil
				return a.printRows(w.dialect, rows, options)
			})
			switch {
			case err != nil || output == "" || a.exitStatus != 0:
				return err
			case len(toSave) > 1:
				return fmt.Errorf("-o requires a script with one query, got %d", len(toSave))
			default:
				return table.Write(output, toSave[0], options)
			}
		},
	}
	in.registerFlags(cmd)
	replay.registerFlags(cmd)
	a.registerFormatFlag(cmd, "csv")
	cmd.Flags().StringVar(&path, "path", "optimized", "the `path` that computes the rows: optimized or naive")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the rows to a .csv, .tsv, .jsonl or .parquet `FILE`")
	registerWriteFlags(cmd.Flags(), &options)
	registerCompletions(cmd, "path", "optimized", "naive")
	return cmd
}

// beginSnapshot starts a snapshot if q reads any table that is stored in the engine.
func (w *workspace) beginSnapshot(q *logical.Query) error {
	for _, t := range logical.CollectTables(q.Plan) {
		if t.InEngine {
			return w.engine.(engine.Live).Snapshot(w.ctx, q)
		}
	}
	return nil
}

// executeQuery runs q on e, or on the naive path if e is nil. If spool is true, the rows may be stored on disk.
func (a *app) executeQuery(w *workspace, e engine.Engine, q *logical.Query, spool bool) (rows table.Rows, err error) {
	rows.Columns = logical.ColumnFields(q.Columns())
	spooler, canSpool := e.(engine.Spooler)
	switch {
	case e == nil:
		if err = w.beginSnapshot(q); err == nil {
			rows.Source, _, err = naive.RunToSource(w.ctx, q, naive.Options{Checkpoints: w.newCheckpointStoreFactory()})
		}
	case spool && canSpool:
		rows.Source, err = spooler.Spool(w.ctx, q)
	default:
		result, err := e.Run(w.ctx, q)
		if err != nil {
			return rows, err
		}
		for _, note := range result.Notes {
			a.printNote(note)
		}
		rows.Source = logical.MemoryRows(result.Rows)
	}
	return rows, err
}

func (a *app) printRows(d *dialect.Dialect, rows table.Rows, options table.WriteOptions) error {
	if a.format == "csv" {
		return table.WriteCSV(a.out, rows, ',', options)
	}
	all, err := logical.ReadColumns(rows.Source, logical.AllOrdinals(len(rows.Columns)))
	if err != nil {
		return err
	}
	for i, row := range all {
		all[i] = row.ForDisplay(d.Zone)
	}
	if a.format == "json" {
		return render.WriteResultJSON(a.out, d, rows.Columns, all)
	}
	a.text.WriteResult(rows.Columns, all)
	return nil
}
