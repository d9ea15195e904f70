package table

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/table/delta"
)

// openDelta opens the latest version of the Delta table in the directory files[0], and sets r.schema.
func (r *opener) openDelta(files []*file) (parts []*part, err error) {
	root := files[0].path
	snapshot, err := delta.ReadSnapshot(root, r.readDeltaCheckpoint)
	if err != nil {
		return nil, fmt.Errorf("the Delta table %s: %w", root, err)
	}
	for _, column := range snapshot.Columns {
		r.schema = append(r.schema, column.Field)
		if column.Err != nil {
			r.markUnsupported(column.Name, fmt.Errorf("%s: column %s: %w", root, column.Name, column.Err))
		}
		if column.HasCollation {
			r.addNote("%s: the collation of column %s is ignored, so its text compares as in the dialect's default one", root, column.Name)
		}
	}
	partitionColumns, dataColumns := logical.Partition(snapshot.Columns, func(f delta.Field) bool { return f.IsPartition })
	for _, f := range snapshot.Files {
		p, err := r.openDeltaFile(f, dataColumns)
		if err != nil {
			return nil, fmt.Errorf("the Delta table %s: %w", root, err)
		}
		for _, column := range partitionColumns {
			text := f.PartitionValues[column.PhysicalName]
			v, ok := r.parsePartitionValue(text, column.Type)
			if !ok {
				r.markUnsupported(column.Name, fmt.Errorf("%s: the partition value %.40q is not of type %s", f.Path, text, column.Type))
			}
			p.columns, p.values = append(p.columns, column.Field), append(p.values, v)
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// parsePartitionValue parses a value as the Delta protocol serializes it. A timestamp with no offset is in the session's time zone.
func (r *opener) parsePartitionValue(text string, t value.Type) (value.Value, bool) {
	switch {
	case text == "":
		return value.Value{}, true
	case t.Kind == value.Binary:
		return value.NewBinary(text), true
	case t.Kind == value.Float:
		v, _ := parseFloat(text, int(t.Bits)) // Java prints some floats with more digits than they have
		return v, floatLiteral.MatchString(text)
	default:
		return parseTypedText(text, t, r.dialect.Zone)
	}
}

// openProjectedParquet opens the Parquet file at path, with fields as its columns.
func (r *opener) openProjectedParquet(path string, fields []delta.Field) (*parquetFile, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, info: info, format: deltaFormat}
	if err := f.checkRegular(); err != nil {
		return nil, err
	}
	p, err := r.readParquetSchema(f)
	if err != nil {
		return nil, err
	}
	p.nodes = projectFields(p.nodes, fields)
	return p, nil
}

func (r *opener) readDeltaCheckpoint(path string, fields []delta.Field, visit func(row []byte) error) error {
	p, err := r.openProjectedParquet(path, fields)
	if err != nil {
		return err
	}
	var root parquetNode
	root.setChildren(value.Struct, p.nodes...)
	p.columns, err = root.Type.Fields(), root.err
	var buffer []byte
	if err == nil {
		err = Rows{p.columns, p}.forEachRow(func(row value.Row) error {
			buffer = value.NewList(value.Struct, row).AppendJSON(buffer[:0], root.Type)
			return visit(buffer)
		})
	}
	if err != nil {
		return fmt.Errorf("the checkpoint %s: %w", path, err)
	}
	return nil
}

func (r *opener) openDeltaFile(f delta.File, dataColumns []delta.Field) (*part, error) {
	p, err := r.openProjectedParquet(f.Path, dataColumns)
	if err != nil {
		return nil, err
	}
	r.setParquetColumns(p)
	var deleted *roaring64.Bitmap
	if err := tryDecode(func() { deleted = abort.Must(f.ReadDeletedRows()) }); err != nil {
		return nil, err
	}
	if deleted != nil && !deleted.IsEmpty() {
		if deleted.Maximum() >= uint64(p.Len()) {
			return nil, fmt.Errorf("%s has %d rows, and its deletion vector has the index %d", f.Path, p.Len(), deleted.Maximum())
		}
		p.source = liveRowSource{p, deleted}
	}
	return p.part, nil
}

// projectFields returns a node for each of fields: the one of nodes that stores it, or else one that is always NULL.
func projectFields(nodes []*parquetNode, fields []delta.Field) []*parquetNode {
	stored := make([]value.Field, len(nodes))
	for i, node := range nodes {
		stored[i] = node.Field
	}
	hasFieldIDs := slices.ContainsFunc(nodes, func(n *parquetNode) bool { return n.fieldID >= 0 })
	projected := make([]*parquetNode, len(fields))
	for i, field := range fields {
		index := findField(stored, field.PhysicalName)
		if field.ID != nil {
			index = slices.IndexFunc(nodes, func(n *parquetNode) bool { return n.fieldID == *field.ID })
		}
		projected[i] = &parquetNode{Field: field.Field}
		switch {
		case field.ID != nil && !hasFieldIDs:
			projected[i].err = errors.New("the table maps columns by ID, and the file has no field IDs")
		case index >= 0:
			projected[i] = projectNode(*nodes[index], field)
		}
	}
	return projected
}

// projectNode returns n with the name and the struct fields of field, at any depth.
func projectNode(n parquetNode, field delta.Field) *parquetNode {
	n.Name = field.Name
	switch kind := field.Type.Kind; {
	case kind == value.Any || errors.Is(n.err, errEncrypted):
		return &n
	case n.leaf != nil:
		leaf := *n.leaf
		leaf.tableKind = kind
		n.setLeaf(leaf)
	case kind == value.Struct && n.Type.Kind == kind:
		children := projectFields(n.children, field.Children)
		if !slices.ContainsFunc(children, func(child *parquetNode) bool { return child.leaf != nil || child.children != nil }) {
			n.presenceField = n.children[0]
		}
		n.setChildren(kind, children...)
		return &n
	case kind == n.Type.Kind:
		children := make([]*parquetNode, len(n.children))
		for i, child := range n.children {
			children[i] = projectNode(*child, field.Children[i])
		}
		n.setChildren(kind, children...)
		return &n
	}
	if !isWidening(n.Type, field.Type) {
		n.err = cmp.Or(n.err, fmt.Errorf("%s is of type %s, and in the table's schema of type %s", field.Name, n.Type, field.Type))
	}
	return &n
}

// isWidening reports whether a Delta table may have the scalar type to for a field that a data file stores as from.
func isWidening(from, to value.Type) bool {
	switch {
	case isExactNumber(from) && isExactNumber(to): // the conversion checks the range
		return from.Scale <= to.Scale
	case to.Kind == value.Float:
		return from.Kind == value.Float && from.Bits <= to.Bits || from.Kind == value.Int && from.Bits < to.Bits
	default:
		return from.Kind == to.Kind || from.Kind == value.Null || from.Kind == value.Date && to.Kind == value.Timestamp
	}
}

// liveRowSource is a data file without the rows whose indexes are in deleted.
type liveRowSource struct {
	*parquetFile
	deleted *roaring64.Bitmap
}

func (s liveRowSource) Len() int64 { return s.parquetFile.Len() - int64(s.deleted.GetCardinality()) }

func (s liveRowSource) Scan(split int, ordinals []int, yield func(value.Row) bool) error {
	nextIndex := uint64(s.groupOffsets[split])
	return s.parquetFile.Scan(split, ordinals, func(row value.Row) bool {
		nextIndex++
		return s.deleted.Contains(nextIndex-1) || yield(row)
	})
}
