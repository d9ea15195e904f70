package delta

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot is the latest version of a table.
type Snapshot struct {
	// Columns are in the order of the schema, partition columns included.
	Columns []Field
	// Files are sorted by path.
	Files []File
}

// File is a Parquet file that holds rows of a table.
type File struct {
	Path string
	// PartitionValues maps the PhysicalName of a partition column to its serialized value. An empty or missing value is NULL.
	PartitionValues map[string]string

	root           string
	deletionVector deletionVector
}

const maxReaderVersion = 3

// readerFeatures are the features that a table may require of its reader. The columns of type variant are unsupported.
var readerFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint", "vacuumProtocolCheck",
	"variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

// ReadSnapshot replays the log of the table in the directory root.
func ReadSnapshot(root string, readCheckpoint CheckpointReader) (*Snapshot, error) {
	root, err := filepath.Abs(root) // so that a relative and an absolute path of one file are equal
	if err != nil {
		return nil, err
	}
	r, err := replayLog(root, readCheckpoint)
	if err != nil {
		return nil, err
	}
	if err := r.checkSupported(); err != nil {
		return nil, err
	}
	snapshot := new(Snapshot)
	if snapshot.Columns, err = r.parseColumns(); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		if err := checkLocal(path); err != nil {
			return nil, err
		}
		add := r.files[path]
		snapshot.Files = append(snapshot.Files, File{path, add.PartitionValues, root, add.DeletionVector})
	}
	return snapshot, nil
}

func (r *replay) checkSupported() error {
	switch {
	case r.protocol == nil:
		return errors.New("its log has no protocol action")
	case r.metadata == nil || r.metadata.SchemaString == "":
		return errors.New("its log has no metaData action with a schemaString")
	case r.protocol.MinReaderVersion > maxReaderVersion:
		return fmt.Errorf("it requires reader version %d, and versions 1 to %d are implemented; query it with --engine", r.protocol.MinReaderVersion, maxReaderVersion)
	case cmp.Or(r.metadata.Format.Provider, "parquet") != "parquet":
		return fmt.Errorf("its data files are in the format %q, and only parquet is implemented; query it with --engine", r.metadata.Format.Provider)
	}
	for _, feature := range r.protocol.ReaderFeatures {
		if !slices.Contains(readerFeatures, feature) {
			return fmt.Errorf("it requires the reader feature %q, which is not implemented; query it with --engine", feature)
		}
	}
	return nil
}

func (r *replay) parseColumns() ([]Field, error) {
	mappingMode := "none"
	if r.protocol.MinReaderVersion == 2 || slices.Contains(r.protocol.ReaderFeatures, "columnMapping") {
		mappingMode = strings.ToLower(cmp.Or(r.metadata.Configuration["delta.columnMapping.mode"], "none"))
	}
	if !slices.Contains([]string{"none", "name", "id"}, mappingMode) {
		return nil, fmt.Errorf("its column mapping mode is %q, and none, name and id are implemented; query it with --engine", mappingMode)
	}
	columns, err := parseSchema(r.metadata.SchemaString, mappingMode)
	if err != nil {
		return nil, fmt.Errorf("its schema: %w", err)
	}
	for _, name := range r.metadata.PartitionColumns {
		index := slices.IndexFunc(columns, func(f Field) bool { return strings.EqualFold(f.Name, name) })
		if index < 0 {
			return nil, fmt.Errorf("its partition column %s is not in its schema", name)
		}
		columns[index].IsPartition = true
	}
	return columns, nil
}
