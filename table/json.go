package table

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/planlab/planlab/logical/value"
)

// maxNesting bounds arrays, maps and structs inside one another.
const maxNesting = 100

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// objectError is an error at a byte offset in the text of one object.
type objectError struct {
	offset int64
	cause  error
}

func (e *objectError) Error() string { return fmt.Sprintf("column %d: %v", e.offset+1, e.cause) }

// decodeObject calls decode on text that must hold exactly one JSON object.
func decodeObject(text string, decode func(*jsontext.Decoder) error) error {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return errors.New("each line or array element must be one JSON object")
	}
	d := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	d.Reset(strings.NewReader(text))
	err := decode(d)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &objectError{syntax.ByteOffset, syntax.Err}
	} else if err != nil {
		return &objectError{d.InputOffset(), err}
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("each line must be one JSON object, but data follows the object")
	}
	return nil
}

// newObjectIterator returns the iterator over the objects of a JSON file.
func (o *Options) newObjectIterator(f *file) (recordIterator, error) {
	if isDocument, err := o.isJSONDocument(f); err != nil {
		return nil, err
	} else if !isDocument {
		return o.newLineIterator(f)
	}
	return func(_ position, visit func(string, position) error) (int64, error) {
		return noOffset, o.forEachJSONObject(f, func(object string) error { return visit(object, position{}) })
	}, nil
}

func (r *opener) openJSON(files []*file) (parts []*part, err error) {
	root := &jsonSchema{opener: r, kinds: 1 << value.Struct, isRoot: true}
	parser := recordParser{
		skip:    func(line string) bool { return strings.TrimSpace(line) == "" },
		inspect: func(text string) error { return decodeObject(text, root.addValue) },
		parse: func(text string, ordinals []int, out value.Row) error {
			return decodeObject(text, func(d *jsontext.Decoder) error {
				object, err := root.readValue(d)
				for i := 0; err == nil && i < len(out); i++ {
					out[i] = object.Items()[ordinals[i]]
				}
				return err
			})
		},
	}
	for _, f := range files {
		forEachObject, err := r.newObjectIterator(f)
		if err != nil {
			return nil, err
		}
		source, err := r.newRecordSource(f, forEachObject, parser)
		if err != nil {
			return nil, err
		}
		parts = append(parts, &part{file: f, source: source})
	}
	columns := root.resolveType(files[0].path, "").Fields()
	for _, p := range parts {
		p.columns = columns
	}
	return parts, nil
}
