package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/table"
)

// registerTableFlags registers -t and the flags that control the parsing of table files.
func (in *inputFlags) registerTableFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&in.tables, "table", "t", nil,
		"a table, as `NAME=PATH`: a CSV, TSV, JSON, Parquet, Arrow, Excel or text file, a Delta table, a directory or a glob (repeatable)")
	flags.StringVar(&in.tableOptions.Separator, "separator", "", "the `character` between a CSV file's fields, where that is ambiguous")
	flags.StringVar(&in.tableOptions.Decimal, "decimal", "", "a CSV file's decimal `mark`, . or , where that is ambiguous")
	flags.StringVar(&in.tableOptions.DateOrder, "date-order", "", "dmy or mdy, where a CSV file's dates leave the `order` ambiguous")
	flags.Func("header-row", "the `line` of a CSV file's header, where that is ambiguous; 0 if it has none", func(text string) (err error) {
		in.tableOptions.HeaderRow, err = strconv.Atoi(text)
		in.tableOptions.NoHeader = in.tableOptions.HeaderRow == 0
		return err
	})
	flags.StringVar(&in.tableOptions.Escape, "escape", "", "the `character` that escapes a quote in a CSV file's quoted fields, such as Spark's \\")
	flags.StringArrayVar(&in.tableOptions.NullValues, "null-value", nil, "the `text` that means NULL in a CSV file or a workbook, such as \\N (repeatable)")
	flags.StringVar(&in.tableOptions.Sheet, "sheet", "", "the `name` of the sheet to read, in a workbook that has several")
	flags.BoolVar(&in.tableOptions.SkipEmptyRows, "skip-empty-rows", false,
		"drop a CSV file's rows that have no values, which are otherwise rows of NULLs")
	flags.StringVar(&in.tableOptions.Encoding, "encoding", "",
		"the `charset` of text files that are not UTF-8 and have no byte-order mark")
}

// validateTableFlags validates -t and the parsing flags, before an engine is started.
func (in *inputFlags) validateTableFlags() error {
	if err := in.tableOptions.Validate(); err != nil {
		return err
	}
	for _, tableFlag := range in.tables {
		name, path, _ := strings.Cut(tableFlag, "=")
		if name == "" || path == "" {
			return fmt.Errorf("-t must be NAME=PATH, got %q", tableFlag)
		}
		if err := table.Check(path); err != nil {
			return fmt.Errorf("table %s: %w", name, err)
		}
	}
	return nil
}

// registerWriteFlags registers the flags that control the writing of a table file.
func registerWriteFlags(flags *pflag.FlagSet, options *table.WriteOptions) {
	flags.BoolVar(&options.Overwrite, "overwrite", false, "replace the output file if it exists")
	flags.BoolVar(&options.ExactCSV, "exact-csv", false,
		"in CSV and TSV, do not escape text that a spreadsheet could run as a formula, and write instants in UTC")
}

// attachTables adds the tables of -t to a session, and lets its queries name files.
func (in *inputFlags) attachTables(s *sql.Session) {
	s.OpenFile = func(path string) sql.Opener {
		return func(d *dialect.Dialect, declared []logical.TableColumn) (*logical.Table, error) {
			return table.Open(path, in.tableOptions, d, declared)
		}
	}
	for _, tableFlag := range in.tables {
		name, path, _ := strings.Cut(tableFlag, "=")
		s.Attach(name, s.OpenFile(path))
	}
}
