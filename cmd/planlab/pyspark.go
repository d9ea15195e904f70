package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/internal/atomicfile"
	"github.com/planlab/planlab/physical"
	"github.com/planlab/planlab/pyspark"
	"github.com/planlab/planlab/report"
)

type pysparkFlags struct {
	pyspark.Options
	maxInputSize, corpusDirectory, outputPath, moduleDirectory string
	showsPlans                                                 bool
}

// registerCheckFlags adds the flags that apply to the check of one action.
func (f *pysparkFlags) registerCheckFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.ExplainsRowLoss, "why", false, "also report where each action's rows were lost or multiplied")
	flags.BoolVar(&f.showsPlans, "plan", false, "show the folded plan of every action, not only of one that differs")
	flags.BoolVar(&f.SkipsUserCode, "skip-udfs", false, "never call the job's UDFs or RDD functions: leave such actions unchecked")
	flags.StringVar(&f.maxInputSize, "max-input-size", fmt.Sprint(pyspark.DefaultMaxInputBytes>>20, "MB"),
		"the `size` of an action's inputs above which the check runs in Spark")
	flags.StringVar(&f.corpusDirectory, "save", "", "add each reproducer to the corpus in this `DIRECTORY`")
	flags.DurationVar(&f.Timeout, "timeout", sqlengine.DefaultTimeout, "the timeout of each statement that planlab runs in Spark")
	flags.DurationVar(&f.Budget.Timeout, "shrink-time", 3*time.Minute, "the timeout of a diagnosis: rate, blame, location, shrinking and plans")
}

func (f *pysparkFlags) validateFlags() (err error) {
	if f.MaxInputBytes, err = physical.ParseBytes(f.maxInputSize); err != nil || f.MaxInputBytes <= 0 {
		return fmt.Errorf("--max-input-size must be a positive size, such as 512MB, got %q", f.maxInputSize)
	}
	if f.Filter.MaxRepeats < 0 || f.Timeout <= 0 {
		return errors.New("--max-repeats must not be negative, and --timeout must be positive")
	}
	f.Budget.Timeout = max(f.Budget.Timeout, time.Nanosecond)
	return nil
}

func (a *app) newPySparkCommand() *cobra.Command {
	var f pysparkFlags
	cmd := &cobra.Command{
		Use: "pyspark -- COMMAND...", Short: "Check each action of an unchanged PySpark job",
		Long: `pyspark runs COMMAND, and compares the rows of each DataFrame action in it with those of the naive path. If they differ it
locates the faulty operator, identifies the Catalyst rule and shrinks the case. The report follows the job's own output.

The exit status is that of diff, and 2 if the job fails.`,
		Example: `  planlab pyspark -- python job.py
  planlab pyspark --why --format html --out report.html -- spark-submit job.py
  planlab pyspark --only write -- pytest tests/
  planlab pyspark --write-module .`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if (f.moduleDirectory == "") == (len(args) == 0) {
				return errors.New("expected either a command, as in planlab pyspark -- python job.py, or --write-module")
			}
			if f.moduleDirectory != "" {
				return a.writePythonModule(f.moduleDirectory)
			}
			if err := errors.Join(f.validateFlags(), checkReportPath(f.outputPath, args)); err != nil {
				return err
			}
			return a.checkJob(cmd.Context(), &f, args)
		},
	}
	f.registerCheckFlags(cmd)
	a.registerFormatFlag(cmd, "html")
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&f.outputPath, "out", "", "write the report to this `FILE` instead of standard output")
	flags.StringSliceVar(&f.Filter.Only, "only", nil, "check only the actions that match a `PATTERN`: an action's name, FILE or FILE:LINE")
	flags.StringSliceVar(&f.Filter.Skip, "skip", nil, "do not check the actions that match a `PATTERN`")
	flags.IntVar(&f.Filter.MaxRepeats, "max-repeats", 0, "check the action on one line at most `N` times (default: every time)")
	flags.StringVar(&f.moduleDirectory, "write-module", "", "write planlab.py, which checks single DataFrames, to this `DIRECTORY`")
	return cmd
}

func (a *app) writePythonModule(directory string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	path, err := pyspark.WriteModule(directory, executable)
	if err == nil {
		a.printNote("wrote " + path)
	}
	return err
}

// checkReportPath returns an error, before the job runs, if path cannot be written or is a file that command names.
func checkReportPath(path string, command []string) error {
	if path == "" {
		return nil
	}
	existing, err := os.Stat(path)
	if err != nil {
		probe, err := os.CreateTemp(filepath.Dir(path), ".planlab-")
		if err != nil {
			return fmt.Errorf("--out: cannot create %s: %w", path, errors.Unwrap(err))
		}
		return errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	isSameFile := func(argument string) bool {
		info, err := os.Stat(argument)
		return err == nil && os.SameFile(info, existing)
	}
	if existing.IsDir() || slices.ContainsFunc(command, isSameFile) {
		return fmt.Errorf("--out: %s is a directory or an argument of the job", path)
	}
	return nil
}

// jobOutput collects the reports of a job. They are written after it has exited, so that they never interleave with its output.
type jobOutput struct {
	buffer        bytes.Buffer
	text          *report.TextWriter
	page          render.Page
	verdictCounts map[diff.Verdict]int
}

// recordAction renders r into out, and saves its reproducer on request.
func (a *app) recordAction(out *jobOutput, f *pysparkFlags, r *pyspark.Report) {
	out.verdictCounts[r.Verdict]++
	a.recordExitStatus(r.Verdict.ExitCode())
	a.printNote(report.Sanitize(fmt.Sprintf("%s: %s", r.Action, r.Verdict)))
	a.printStack(r.Err)
	switch a.format {
	case "json":
		_ = render.WriteActionJSON(&out.buffer, r) // a buffer does not fail
	case "text":
		render.WriteActionText(out.text, r, f.showsPlans)
		out.text.WriteBlankLine()
	default:
		out.page.Add(render.NewActionSection(r))
	}
	a.saveActionReproducer(f.corpusDirectory, r)
}

func (a *app) saveActionReproducer(directory string, r *pyspark.Report) {
	if err := a.saveReproducer(&diffFlags{corpusDirectory: directory}, r.Report); err != nil {
		a.reportError(err)
	}
}

// progressInterval is the minimum time between progress lines. A status line would overwrite the job's own output.
const progressInterval = 10 * time.Second

func (a *app) checkJob(ctx context.Context, f *pysparkFlags, command []string) error {
	out, terminal := &jobOutput{verdictCounts: map[diff.Verdict]int{}}, os.Stdout
	if f.outputPath != "" {
		terminal = nil
	}
	out.text = report.NewTextWriter(&out.buffer, terminal)
	loggedAt := time.Now()
	f.OutlinesBothPaths, f.OnNotice = a.format == "html", func(text string) { a.printNote(report.Sanitize(text)) }
	f.OnReport = func(r *pyspark.Report) {
		loggedAt = time.Now()
		a.recordAction(out, f, r)
	}
	f.OnProgress = func(status string) {
		if time.Since(loggedAt) >= progressInterval {
			loggedAt = time.Now()
			f.OnNotice(status)
		}
	}
	job, stopForwarding := newJobCommand(ctx, command)
	defer stopForwarding()
	jobErr := pyspark.RunJob(ctx, job, f.Options)
	if job.Process == nil {
		return fmt.Errorf("starting the job: %w", jobErr)
	}
	if err := errors.Join(a.writeJobOutput(out, f.outputPath), ctx.Err()); err != nil {
		return err
	}
	if jobErr != nil {
		a.exitStatus = exitError
		return fmt.Errorf("the job failed: %w", jobErr)
	}
	if len(out.verdictCounts) == 0 {
		return errors.New("no action was checked: the job ran no DataFrame action that the flags select, or its Python ignores PYTHONPATH")
	}
	return nil
}

// newJobCommand returns a command with this process's standard streams, to which the signal that cancels ctx is forwarded.
func newJobCommand(ctx context.Context, command []string) (job *exec.Cmd, stopForwarding func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	job = exec.CommandContext(ctx, command[0], command[1:]...)
	job.Stdin, job.Stdout, job.Stderr = os.Stdin, os.Stdout, os.Stderr
	job.Cancel = func() error {
		defer signal.Stop(signals) // a second signal terminates planlab
		var received os.Signal = syscall.SIGTERM
		select {
		case received = <-signals:
		case <-time.After(time.Second):
		}
		if received == os.Interrupt && (term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stderr.Fd()))) {
			return nil // the terminal has interrupted the job too
		}
		return job.Process.Signal(received)
	}
	return job, func() { signal.Stop(signals) }
}

// writeJobOutput writes out to the file path, or to standard output if path is empty or cannot be written.
func (a *app) writeJobOutput(out *jobOutput, path string) error {
	summary := render.FormatJobSummary(out.verdictCounts)
	switch a.format {
	case "text":
		out.text.WriteParagraph("", summary)
	case "html":
		out.page.SetSummary(&report.Section{Name: "pyspark", Summary: summary})
		if err := out.page.Write(&out.buffer, a.format); err != nil {
			return err
		}
	}
	var fileErr error
	if path != "" {
		if fileErr = writeReportFile(path, out.buffer.Bytes()); fileErr == nil {
			return nil
		}
	}
	_, err := out.buffer.WriteTo(a.out)
	return errors.Join(fileErr, err)
}

// writeReportFile replaces a regular file atomically, and writes to a device or a pipe directly.
func writeReportFile(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	return atomicfile.Write(path, true, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// newDataFrameCheckCommand returns the command that the Python function check_dataframe starts. After the conversation it writes
// the report as a line of JSON and then as text.
func (a *app) newDataFrameCheckCommand() *cobra.Command {
	var f pysparkFlags
	cmd := &cobra.Command{
		Use: "pyspark-check", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.validateFlags(); err != nil {
				return err
			}
			var r *pyspark.Report
			f.OnNotice, f.OnReport = a.printNote, func(result *pyspark.Report) { r = result }
			if err := pyspark.ServeDataFrame(cmd.Context(), os.Stdin, os.Stdout, f.Options); err != nil {
				return err
			}
			if r == nil {
				return errors.New("the DataFrame cannot be checked")
			}
			a.saveActionReproducer(f.corpusDirectory, r)
			if err := render.WriteActionJSON(a.out, r); err != nil {
				return err
			}
			render.WriteActionText(a.text, r, f.showsPlans)
			return nil
		},
	}
	f.registerCheckFlags(cmd)
	return cmd
}
