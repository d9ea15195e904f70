package subprocess

import (
	"context"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/table"
)

// decodeCell converts one cell of a reply to a value. t is the expected type.
func (c *conn) decodeCell(cell jsontext.Value, t value.Type) (value.Value, error) {
	switch cell.Kind() {
	case jsontext.KindTrue, jsontext.KindFalse:
		return value.NewBool(cell.Kind() == jsontext.KindTrue), nil
	case jsontext.KindNumber:
		if t.Kind == value.Keyed {
			return value.NewText(string(cell)), nil
		}
		if t.Kind != value.Float || c.traits.HasDynamicTypes {
			t = value.NumericType
		}
		return sqlengine.ParseText(string(cell), t)
	case jsontext.KindString:
		text, _ := jsontext.AppendUnquote(nil, cell) // the decoder has validated the syntax
		return c.decodeText(string(text), t)
	case jsontext.KindBeginArray:
		var cells []jsontext.Value
		err := json.Unmarshal(cell, &cells, allowInvalidUTF8)
		items := make([]value.Value, len(cells))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = c.decodeCell(cells[i], t.ItemType(i))
		}
		return value.NewList(sqlengine.GetListKind(t), items), err
	case jsontext.KindBeginObject:
		var binary struct {
			Hex string `json:"hex"`
		}
		if err := json.Unmarshal(cell, &binary); err != nil {
			return value.Value{}, err
		}
		bytes, err := hex.DecodeString(binary.Hex)
		return value.NewBinary(string(bytes)), err
	default:
		return value.Value{}, nil
	}
}

func (c *conn) decodeText(cell string, t value.Type) (value.Value, error) {
	switch dynamic := c.traits.HasDynamicTypes; {
	case c.textOnly && cell == "NULL":
		return value.Value{}, nil
	case c.textOnly && cell == "(empty)":
		return value.NewText(""), nil
	case t.Kind == value.Binary && strings.Contains(cell, "\uFFFD"): // a JSON encoder substitutes it for invalid UTF-8
		return value.Value{}, &logical.UnmodelledError{Feature: "a binary value that the driver sends as text that is not UTF-8"}
	case dynamic && !c.textOnly:
		return value.NewText(cell), nil
	case dynamic && t.Kind != value.Text:
		if number, err := sqlengine.ParseText(cell, value.NumericType); err == nil && number.Kind() == value.Decimal {
			return value.NewFloat(number.Float()), nil
		} else if err == nil && number.Kind() != value.Bool {
			return number, nil
		}
		return value.NewText(cell), nil
	default:
		return sqlengine.ParseText(cell, t)
	}
}

// encodeCells converts values to the cells of a reply.
func encodeCells(values []value.Value) []jsontext.Value {
	cells := make([]jsontext.Value, len(values))
	for i, v := range values {
		switch k := v.Kind(); {
		case k == value.Null:
			cells[i] = jsontext.Value("null")
		case k == value.Bool:
			cells[i] = strconv.AppendBool(nil, v.IsTrue())
		case k == value.Int || k == value.Decimal:
			cells[i] = jsontext.Value(v.String())
		case k == value.Float && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
			cells[i] = strconv.AppendFloat(nil, v.Float(), 'e', -1, 64)
		case k == value.Binary:
			cells[i] = fmt.Appendf(nil, `{"hex":"%x"}`, v.Text())
		case k == value.Instant:
			cells[i] = fmt.Appendf(nil, `"%s+00:00"`, v)
		case k == value.Array || k == value.Map || k == value.Struct:
			cells[i], _ = json.Marshal(encodeCells(v.Items())) // each item is valid JSON
		default:
			cells[i], _ = jsontext.AppendQuote(nil, v.String()) // invalid UTF-8 becomes U+FFFD
		}
	}
	return cells
}

// Load implements sqlengine.Loader, through a Parquet file.
func (c *conn) Load(ctx context.Context, d *dialect.Dialect, t *logical.Table) error {
	if !c.Local || c.traits.FormatParquetScan == nil {
		return errors.ErrUnsupported
	}
	if err := sql.CheckStorable(d, t); err != nil {
		return err
	}
	for _, column := range t.Columns {
		if column.Type.ContainsKind(value.Timestamp) && d.LacksLocalTimestamps {
			return errors.ErrUnsupported
		}
	}
	file, err := os.CreateTemp(c.directory, "load-*.parquet")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }() // Close removes the directory in any case
	renamed := *t                                 // Spark restricts the characters in a Parquet column name
	renamed.Columns = make([]logical.TableColumn, len(t.Columns))
	for i, column := range t.Columns {
		renamed.Columns[i] = logical.TableColumn{Name: fmt.Sprint("c", i), Type: column.Type}
	}
	if err := errors.Join(table.WriteParquet(file, &renamed), file.Close()); err != nil {
		return err
	}
	source := c.traits.FormatParquetScan(d, file.Name())
	return c.Exec(ctx, "INSERT INTO "+sql.FormatTableName(d, t)+" SELECT * FROM "+source)
}
