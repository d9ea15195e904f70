package fn

import (
	"strconv"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
)

// zipArrays has no SQL name: it is what several generators in one select list produce.
var zipArrays = &Scalar{
	signature: signature{id: "#zip", traits: logical.Traits{Name: "zip"}},
	eval: func(_ *callSite, arrays []value.Value) value.Value {
		var rows []value.Row
		for ordinal, list := range arrays {
			if list.IsNull() {
				continue
			}
			for i, item := range list.Items() {
				if i == len(rows) {
					rows = append(rows, make(value.Row, len(arrays)))
				}
				rows[i][ordinal] = item
			}
		}
		items := make([]value.Value, len(rows))
		for i, row := range rows {
			items[i] = value.NewList(value.Struct, row)
		}
		return newArray(items)
	},
}

// MatchZip returns the arrays of e if it is a result of BindZip.
func MatchZip(e logical.Expr) (arrays []logical.Expr, ok bool) { return MatchCall(e, zipArrays) }

// BindZip returns an array of structs whose fields are the corresponding elements of arrays, or NULL past an array's end.
func BindZip(arrays []logical.Expr) logical.Expr {
	fields := make([]value.Field, len(arrays))
	for i, list := range arrays {
		fields[i] = value.Field{Name: "col" + strconv.Itoa(i+1), Type: list.Type().ItemType(0)}
	}
	return &logical.Call{Fn: zipArrays, Args: arrays, DataType: value.ArrayType(value.NestedType(value.Struct, fields...))}
}
