//go:build !cgo

// Package duckdb is the embedded DuckDB engine. It requires cgo.
package duckdb

import (
	"context"
	"errors"

	"github.com/planlab/planlab/engine/sqlengine"
)

var errNoCgo = errors.New("the embedded DuckDB requires cgo, which this build lacks; use --python with an interpreter that has duckdb installed")

// Open returns an error, since DuckDB requires cgo.
func Open(context.Context, string, sqlengine.Options) (*sqlengine.Engine, error) {
	return nil, errNoCgo
}

// Dial returns an error, since DuckDB requires cgo.
func Dial(context.Context, string) (sqlengine.Streamer, error) { return nil, errNoCgo }
