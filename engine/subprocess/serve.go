package subprocess

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical/value"
)

// Serve implements the driver side of the protocol: it executes requests from in on conn, and writes replies to out.
// It returns when in reaches EOF, even during a statement.
func Serve(ctx context.Context, conn sqlengine.Streamer, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	requests := make(chan request)
	go func() {
		for decoder := jsontext.NewDecoder(in); ctx.Err() == nil; {
			var next request
			if err := json.UnmarshalDecode(decoder, &next); err != nil {
				stop(err)
				return
			}
			requests <- next
		}
	}()
	for replies := jsontext.NewEncoder(out, allowInvalidUTF8); ; {
		select {
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), io.EOF) {
				return nil
			}
			return context.Cause(ctx)
		case next := <-requests:
			if err := handleRequest(ctx, conn, next.SQL, replies); err != nil {
				return err
			}
		}
	}
}

// handleRequest writes the reply to statement. If the statement fails after its first rows, the reply has both members.
func handleRequest(ctx context.Context, conn sqlengine.Streamer, statement string, replies *jsontext.Encoder) (writeErr error) {
	writeTokens := func(tokens ...jsontext.Token) {
		for _, token := range tokens {
			writeErr = cmp.Or(writeErr, replies.WriteToken(token))
		}
	}
	writeTokens(jsontext.BeginObject, jsontext.String("result"), jsontext.BeginArray)
	_, err := conn.Stream(ctx, statement, nil, func(row value.Row) {
		writeErr = cmp.Or(writeErr, json.MarshalEncode(replies, encodeCells(row)))
	})
	writeTokens(jsontext.EndArray)
	if err != nil {
		writeTokens(jsontext.String("err"), jsontext.String(err.Error()))
	}
	writeTokens(jsontext.EndObject)
	return writeErr
}
