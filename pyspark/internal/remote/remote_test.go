package remote

import (
	"errors"
	"strings"
	"testing"

	"github.com/planlab/planlab/plantest"
)

func TestCallSendsObjectsAndValues(t *testing.T) {
	var requests strings.Builder
	channel := NewChannel(strings.NewReader(`{"object": 1} {"value": 7} {"value": null}`), &requests)
	object := channel.Action().Call("get")
	channel.ProtectAccumulators()
	size := object.Call("size")
	plantest.AssertEqual(t, plantest.Must(size.Decode[int]()), 7)
	plantest.AssertEqual(t, object.Call("add", []any{object, size}, "text").IsNull(), true)
	plantest.AssertEqual(t, channel.Resume(), nil)
	plantest.AssertEqual(t, requests.String(), `{"target":{"object":0},"method":"get","arguments":[]}
{"target":{"object":1},"method":"size","arguments":[],"protects_accumulators":true}
{"target":{"object":1},"method":"add","arguments":[[{"object":1},7],"text"],"protects_accumulators":true}
{}
`)
}

func TestErrorPropagatesWithoutRequests(t *testing.T) {
	var requests strings.Builder
	action := NewChannel(strings.NewReader(`{"error": "no such method"}`), &requests).Action()
	failed := action.Call("missing")
	plantest.AssertEqual(t, failed.Call("next").Err().Error(), "no such method")
	plantest.AssertEqual(t, action.Call("use", []any{failed}).Err().Error(), "no such method")
	plantest.AssertEqual(t, strings.Count(requests.String(), "\n"), 1)
	plantest.AssertEqual(t, errors.Is(action.Call("get").Err(), ErrDisconnected), true)
}
