// Package checkpoint persists datasets of rows as Arrow IPC files.
//
// A file is named KEY-CHECKSUM.arrow. It is renamed to that atomically once complete, and its checksum is verified before
// it is read.
package checkpoint

import (
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/zeebo/xxh3"

	"github.com/planlab/planlab/internal/atomicfile"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd"
	"github.com/planlab/planlab/table/arrowconv"
)

const (
	formatKey = "planlab.format"
	// Format is the version of the files that this release writes.
	Format    = "1"
	batchRows = 1 << 14
	// encodedKey marks a binary column that holds planlab's own encoding of values.
	encodedKey = "planlab.encoded"
)

// Directory is the path of a checkpoint directory, which several processes may share.
type Directory string

// Store returns the store of one dataset. key must be valid in a file name, and must change whenever the rows would.
func (d Directory) Store(key string, columns []value.Field) rdd.Store[value.Row] {
	return &store{string(d), key, columns}
}

type store struct {
	directory, key string
	columns        []value.Field
}

func (s *store) formatPath(checksum uint64) string {
	return filepath.Join(s.directory, fmt.Sprintf("%s-%016x.arrow", s.key, checksum))
}

// buildSchema returns the Arrow schema, and which columns need planlab's encoding. It appends a placeholder column, because a
// batch with no columns has no row count.
func (s *store) buildSchema(rows iter.Seq[value.Row]) (schema *arrow.Schema, encoded []bool) {
	encoded = make([]bool, len(s.columns))
	for row := range rows {
		for i, v := range row {
			encoded[i] = encoded[i] || !arrowconv.IsRepresentable(v, s.columns[i].Type)
		}
	}
	fields := make([]arrow.Field, len(s.columns))
	for i, c := range s.columns {
		fields[i] = arrow.Field{Name: c.Name, Type: arrowconv.ArrowType(c.Type), Nullable: true}
		encoded[i] = encoded[i] || fields[i].Type == nil || c.Type.ContainsCustom(isCollation)
		if encoded[i] {
			fields[i].Type, fields[i].Metadata = arrow.BinaryTypes.Binary, arrow.MetadataFrom(map[string]string{encodedKey: Format})
		}
	}
	metadata := arrow.MetadataFrom(map[string]string{formatKey: Format})
	return arrow.NewSchema(append(fields, arrow.Field{Name: "planlab.row", Type: arrow.Null, Nullable: true}), &metadata), encoded
}

// isCollation reports whether t is a collation, which an Arrow string cannot carry.
func isCollation(t *value.CustomType) bool { return t.Class == value.Collated }

// Save implements rdd.Store.
func (s *store) Save(rows iter.Seq[value.Row]) error {
	if err := os.MkdirAll(s.directory, 0o755); err != nil {
		return fmt.Errorf("checkpoint directory: %w", err)
	}
	schema, encoded := s.buildSchema(rows)
	stored := func(yield func(value.Row) bool) {
		out := make(value.Row, len(encoded)+1)
		for row := range rows {
			for i, v := range row {
				out[i] = v
				if encoded[i] {
					out[i] = value.NewBinary(string(v.AppendEncoded(nil)))
				}
			}
			if !yield(out) {
				return
			}
		}
	}
	checksum := xxh3.New()
	draft, err := atomicfile.NewTempFile(s.directory, func(w io.Writer) error {
		writer, err := ipc.NewFileWriter(io.MultiWriter(w, checksum), ipc.WithSchema(schema))
		if err == nil {
			err = arrowconv.WriteBatches(schema, stored, batchRows, writer.Write)
		}
		if err != nil {
			return err
		}
		return writer.Close()
	})
	if err != nil {
		return fmt.Errorf("writing a checkpoint in %s: %w", s.directory, err)
	}
	defer draft.Discard()
	return draft.Publish(s.formatPath(checksum.Sum64()), true)
}

// Load implements rdd.Store.
func (s *store) Load() (rows iter.Seq[value.Row], found bool, err error) {
	names, _ := fs.Glob(os.DirFS(s.directory), s.key+"-*.arrow")
	if len(names) == 0 {
		return nil, false, nil
	}
	path := filepath.Join(s.directory, names[0])
	if err := s.verifyChecksum(path); err != nil {
		return nil, false, err
	}
	return func(yield func(value.Row) bool) {
		if err := s.readRows(path, yield); err != nil {
			rdd.Fail(fmt.Errorf("checkpoint %s: %w", path, err))
		}
	}, true, nil
}

func (s *store) verifyChecksum(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	checksum := xxh3.New()
	if _, err := io.Copy(checksum, file); err != nil {
		return err
	}
	if s.formatPath(checksum.Sum64()) != path {
		return fmt.Errorf("checkpoint %s is damaged: its content does not match the checksum in its name; delete it to recompute it", path)
	}
	return nil
}

func (s *store) readRows(path string, yield func(value.Row) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return err
	}
	fields := reader.Schema().Fields()
	if format, _ := reader.Schema().Metadata().GetValue(formatKey); format != Format || len(fields) != len(s.columns)+1 {
		return fmt.Errorf("file has format %q and %d columns, expected format %q and %d columns",
			format, len(fields)-1, Format, len(s.columns))
	}
	var encoded []int
	for i, f := range fields {
		if f.Metadata.FindKey(encodedKey) >= 0 {
			encoded = append(encoded, i)
		}
	}
	var slab value.Slab
	for i, more := 0, true; more && err == nil && i < reader.NumRecords(); i++ {
		var batch arrow.RecordBatch
		if batch, err = reader.RecordBatchAt(i); err != nil {
			break
		}
		more = arrowconv.YieldRows(batch, func(row value.Row) bool {
			row = slab.Copy(row[:len(s.columns)])
			for _, c := range encoded {
				if row[c], _, err = value.Decode(row[c].Text()); err != nil {
					return false
				}
			}
			return yield(row)
		})
	}
	return err
}
