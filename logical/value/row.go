package value

import (
	"slices"
	"strings"
)

// Row is one row's values.
type Row []Value

// Equal reports whether each value is Equal to its counterpart.
func (r Row) Equal(o Row) bool { return slices.EqualFunc(r, o, Value.Equal) }

// String returns the row as "(1, 'a', NULL)".
func (r Row) String() string {
	cells := make([]string, len(r))
	for i, v := range r {
		cells[i] = v.Quoted()
	}
	return "(" + strings.Join(cells, ", ") + ")"
}

// Slab allocates rows from shared blocks, which avoids one heap allocation per row.
// The zero Slab is ready to use, by one goroutine.
type Slab struct {
	free      []Value
	blockSize int
}

const maxSlabBlock = 2048

// New returns a row of NULLs.
func (s *Slab) New(width int) Row {
	if len(s.free) < width {
		s.blockSize = min(max(2*s.blockSize, 4*width), maxSlabBlock)
		s.free = make([]Value, max(s.blockSize, width))
	}
	row := s.free[:width:width]
	s.free = s.free[width:]
	return row
}

// Copy returns a copy of row.
func (s *Slab) Copy(row Row) Row {
	out := s.New(len(row))
	copy(out, row)
	return out
}

// Project returns a new row of the values at the given positions.
func (s *Slab) Project(row Row, positions []int) Row {
	out := s.New(len(positions))
	for i, position := range positions {
		out[i] = row[position]
	}
	return out
}
