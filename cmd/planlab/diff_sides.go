package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/planlab/planlab/cmd/planlab/internal/render"
	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/table"
)

// sideFlags holds the flags that apply only to the comparison of two sides.
type sideFlags struct {
	set                 *pflag.FlagSet
	options             diff.SideOptions
	tolerances, renames []string
	engines             [2]string
	outputPath          string
	writeOptions        table.WriteOptions
}

func (f *sideFlags) registerFlags(parent *pflag.FlagSet) {
	f.set = pflag.NewFlagSet("sides", pflag.ContinueOnError)
	f.set.StringSliceVar(&f.options.Key, "key", nil, "pair the rows that differ by these `columns`, and show the changed cells")
	f.set.BoolVar(&f.options.Ordered, "ordered", false, "compare the order of the rows too")
	f.set.StringSliceVar(&f.options.IgnoreColumns, "ignore-columns", nil, "do not compare these `columns`")
	f.set.StringArrayVar(&f.tolerances, "tolerance", nil,
		"allow a difference, as `[COLUMN=]X`: a number, a percentage such as 0.1%, or a duration such as 5s (repeatable)")
	f.set.BoolVar(&f.options.Trim, "trim", false, "ignore white space at the start and end of text")
	f.set.BoolVar(&f.options.IgnoreCase, "ignore-case", false, "ignore the letter case of text")
	f.set.StringArrayVar(&f.renames, "rename", nil, "match two columns that have different names, as `OLD=NEW` (repeatable)")
	for i, side := range sideLabels {
		f.set.StringVar(&f.engines[i], side+"-engine", "", "the engine of the "+side+" side, as a name or `URL` (default: --engine)")
	}
	f.set.BoolVar(&f.options.SkipChecksums, "no-checksums", false, "transfer all rows of two large tables, instead of comparing checksums first")
	f.set.StringVarP(&f.outputPath, "output", "o", "", "write all differing rows to a .csv, .tsv, .jsonl or .parquet `FILE`")
	registerWriteFlags(f.set, &f.writeOptions)
	parent.AddFlagSet(f.set)
}

// checkUnused returns an error if any of the flags is set.
func (f *sideFlags) checkUnused() (err error) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && err == nil {
			err = fmt.Errorf("--%s requires two queries or tables", flag.Name)
		}
	})
	return err
}

// parseFlags completes f.options, before any input is read.
func (f *sideFlags) parseFlags() error {
	for _, text := range f.tolerances {
		margin, err := compare.ParseMargin(text)
		if err != nil {
			return fmt.Errorf("--tolerance: %w", err)
		}
		f.options.Tolerances = append(f.options.Tolerances, margin)
	}
	f.options.Renames = map[string]string{}
	for _, text := range f.renames {
		oldName, newName, _ := strings.Cut(text, "=")
		if oldName == "" || newName == "" {
			return fmt.Errorf("--rename must be OLD=NEW, got %q", text)
		}
		if _, exists := f.options.Renames[oldName]; exists {
			return fmt.Errorf("--rename is given twice for column %s", oldName)
		}
		f.options.Renames[oldName] = newName
	}
	if f.outputPath == "" {
		return nil
	}
	f.options.KeepRows = true
	return table.CheckOutput(f.outputPath, f.writeOptions.Overwrite)
}

// untypeNullColumns gives the type NULL to each text column of t that has only NULLs. Text is the default type of such a column in a
// file, and would rule out a tolerance. t may be nil.
func untypeNullColumns(t *logical.Table) error {
	if t == nil {
		return nil
	}
	var ordinals []int
	for ordinal, column := range t.Columns {
		if column.Type.Kind == value.Text && column.UnsupportedReason == "" {
			ordinals = append(ordinals, ordinal)
		}
	}
	hasValue := make([]bool, len(ordinals))
	for split := 0; split < t.Source.SplitCount() && slices.Contains(hasValue, false); split++ {
		err := t.Source.Scan(split, ordinals, func(row value.Row) bool {
			for i := range hasValue {
				hasValue[i] = hasValue[i] || !row[i].IsNull()
			}
			return slices.Contains(hasValue, false)
		})
		if err != nil {
			return err
		}
	}
	for i, ordinal := range ordinals {
		if !hasValue[i] {
			t.Columns[ordinal].Type = value.NullType
		}
	}
	return nil
}

// matchFileTypes reopens each of sides that is a table file with the column types of the other side, where its values are compatible.
func (w *workspace) matchFileTypes(sides []diff.Side, selection diff.ColumnSelection) error {
	columns := [2][]value.Field{sides[0].Columns(), sides[1].Columns()}
	renamed, err := selection.RenameColumns(columns)
	if err != nil {
		return err
	}
	var paths [2]string
	for i, side := range sides {
		if side.Table != nil {
			paths[i] = side.Name
		}
	}
	for i := range sides {
		// The other side's columns get the names that this side's file has.
		other := table.Operand{Path: paths[1-i], Columns: slices.Clone(renamed[1-i])}
		for k, column := range other.Columns {
			if index := slices.IndexFunc(renamed[i], func(f value.Field) bool { return f.Name == column.Name }); index >= 0 {
				other.Columns[k].Name = columns[i][index].Name
			}
		}
		reopened, err := table.OpenMatchingTypes(table.Operand{Path: paths[i], Columns: columns[i]}, other, w.tableOptions, w.dialect)
		if err != nil {
			return err
		}
		if reopened == nil {
			continue
		}
		for k, column := range columns[i] {
			if column.Type.Kind == value.Null { // it has no values to read in another type
				reopened.Columns[k].Type = value.NullType
			}
		}
		sides[i].Table = reopened
	}
	return nil
}

func (w *workspace) compareSides(f *sideFlags, args []string) (r *diff.Report, err error) {
	progress := render.NewProgress("comparing")
	defer progress.Close()
	loader := &sideLoader{workspace: w}
	defer func() { err = errors.Join(err, loader.closeEngines()) }()
	sides, err := loader.loadSides(args, f.engines)
	if err != nil {
		return nil, err
	}
	options := f.options
	if len(options.Tolerances) > 0 {
		if err := errors.Join(untypeNullColumns(sides[0].Table), untypeNullColumns(sides[1].Table)); err != nil {
			return nil, err
		}
	}
	if err := w.matchFileTypes(sides, options.ColumnSelection); err != nil {
		return nil, err
	}
	options.Checkpoints, options.Engine = w.newCheckpointStoreFactory(), w.getExplicitEngine()
	return diff.CompareSides(w.ctx, sides[0], sides[1], options), nil
}

func (a *app) diffSides(w *workspace, f *sideFlags, args []string) error {
	r, err := w.compareSides(f, args)
	if err == nil && f.outputPath != "" && r.Verdict != diff.Error {
		f.writeOptions.Note, f.writeOptions.Zone = a.printNote, w.dialect.Zone
		err = table.Write(f.outputPath, table.Rows(*r.DifferingRows), f.writeOptions)
	}
	if err == nil {
		err = a.printReport(w, r)
	}
	if err != nil && w.ctx.Err() == nil {
		a.reportQueryError(w, err)
	}
	return nil
}
