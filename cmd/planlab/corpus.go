package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/corpus"
)

func (a *app) newCorpusCommand() *cobra.Command {
	var in inputFlags
	summary := &render.ReplaySummary{}
	cmd := &cobra.Command{
		Use: "corpus PATH...", Short: "Replay sqllogictest files on both paths", Args: cobra.MinimumNArgs(1),
		Example: "  planlab corpus corpus/cases --engine sqlite --format junit",
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := corpus.FindFiles(args...)
			if err != nil {
				return err
			}
			summary.KeepAllRecords = a.format == "junit"
			if err := a.withWorkspace(cmd.Context(), &in, func(w *workspace) error { return a.replayFiles(w, paths, summary) }); err != nil {
				return err
			}
			if summary.Failed > 0 {
				a.recordExitStatus(exitFindings)
			}
			switch a.format {
			case "json":
				err = render.WriteJSON(a.out, summary)
			case "junit":
				err = summary.WriteJUnit(a.out)
			default:
				render.WriteReplaySummaryText(a.text, summary)
			}
			if err == nil && summary.Passed+summary.Failed+summary.Known == 0 {
				return errors.New("nothing was checked: the files contain no record for this engine and dialect")
			}
			return err
		},
	}
	registerEngineFlags(cmd, &in.Flags)
	cmd.Flags().BoolVar(&summary.ListsUnsupported, "list-unsupported", false, "list the records that planlab can't run, with the causes")
	a.registerFormatFlag(cmd, "junit")
	return cmd
}

// replayFiles reports a file that can't be read as an error, and continues with the next.
func (a *app) replayFiles(w *workspace, paths []string, summary *render.ReplaySummary) error {
	progress := render.NewProgress("replaying")
	defer progress.Close()
	for _, path := range paths {
		progress.SetText(path)
		file, err := corpus.Read(path)
		if err == nil {
			err = file.Replay(w.ctx, w.engine, w.dialect, summary.Add)
		}
		if w.ctx.Err() != nil {
			return w.ctx.Err()
		}
		if err != nil {
			a.reportError(err)
		}
	}
	return nil
}
