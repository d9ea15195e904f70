// Package remote calls the methods of Python and Java objects in a PySpark job, through the hook.
//
// The hook sends an event, and then answers requests until it is told to resume. Each message is a line of JSON.
package remote

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"sync"
)

// ErrDisconnected is wrapped by the error of every call after the job has closed the channel.
var ErrDisconnected = errors.New("the job closed its connection to planlab")

// Channel is the conversation about one action. It is safe for concurrent use.
type Channel struct {
	mutex   sync.Mutex
	decoder *jsontext.Decoder
	encoder *jsontext.Encoder
	err     error
	// protectsAccumulators is true once ProtectAccumulators has been called.
	protectsAccumulators bool
}

// NewChannel returns a Channel that reads the hook's messages from r, and writes requests to w.
func NewChannel(r io.Reader, w io.Writer) *Channel {
	allowInvalidUTF8 := jsontext.AllowInvalidUTF8(true) // a Python string may hold lone surrogates
	return &Channel{decoder: jsontext.NewDecoder(r, allowInvalidUTF8), encoder: jsontext.NewEncoder(w, allowInvalidUTF8)}
}

// ReadEvent waits for the next event, and stores it in event.
func (c *Channel) ReadEvent(event any) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.receive(event)
}

// Resume lets the job continue.
func (c *Channel) Resume() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.protectsAccumulators = false
	return c.send(struct{}{})
}

// ProtectAccumulators makes the hook restore the job's accumulators, at the next Resume, to the values that they have now.
func (c *Channel) ProtectAccumulators() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.protectsAccumulators = true
}

func (c *Channel) send(message any) error {
	if c.err == nil {
		c.recordError(json.MarshalEncode(c.encoder, message))
	}
	return c.err
}

func (c *Channel) receive(message any) error {
	if c.err == nil {
		c.recordError(json.UnmarshalDecode(c.decoder, message))
	}
	return c.err
}

func (c *Channel) recordError(err error) {
	if err != nil {
		c.err = fmt.Errorf("%w: %w", ErrDisconnected, err)
	}
}

// Action returns the hook's Action object.
func (c *Channel) Action() Value { return Value{channel: c, id: new(0)} }

// Value is the result of a call: an object, a JSON value or an error. Calls on an error, or with one as an argument, return
// that error, so a chain of calls needs one check.
type Value struct {
	channel *Channel
	id      *int
	text    jsontext.Value
	err     error
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.id != nil {
		return fmt.Appendf(nil, `{"object":%d}`, *v.id), nil
	}
	return v.text, nil
}

// Err returns the error of the call that returned v.
func (v Value) Err() error { return v.err }

// IsNull reports whether the call returned None or null.
func (v Value) IsNull() bool {
	return v.err == nil && v.id == nil && v.text.Kind() == jsontext.KindNull
}

// Call calls a method of the object v. Each argument is a Value, or is encoded as JSON: a slice becomes a java.util.List.
func (v Value) Call(method string, arguments ...any) Value {
	if err := findError(v, arguments); err != nil {
		return Value{err: err}
	}
	if v.id == nil {
		return Value{err: fmt.Errorf("cannot call method %s of %s, which is not an object", method, v.text)}
	}
	c := v.channel
	c.mutex.Lock()
	defer c.mutex.Unlock()
	request := struct {
		Target               Value  `json:"target"`
		Method               string `json:"method"`
		Arguments            []any  `json:"arguments"`
		ProtectsAccumulators bool   `json:"protects_accumulators,omitzero"`
	}{v, method, arguments, c.protectsAccumulators}
	var reply struct {
		Value  jsontext.Value `json:"value"`
		Object *int           `json:"object"`
		Error  *string        `json:"error"`
	}
	if errors.Join(c.send(request), c.receive(&reply)) != nil {
		return Value{err: c.err}
	}
	if reply.Error != nil {
		return Value{err: errors.New(*reply.Error)}
	}
	return Value{channel: c, id: reply.Object, text: reply.Value}
}

// findError returns the first error of a Value in arguments, at any depth.
func findError(arguments ...any) (err error) {
	for _, argument := range arguments {
		switch argument := argument.(type) {
		case Value:
			err = argument.err
		case []any:
			err = findError(argument...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Decode returns the JSON value v as a T.
func (v Value) Decode[T any]() (decoded T, err error) {
	if v.err != nil {
		return decoded, v.err
	}
	err = json.Unmarshal(v.text, &decoded, jsontext.AllowInvalidUTF8(true))
	return decoded, err
}

// ListItems returns the elements of the java.util.List v.
func (v Value) ListItems() ([]Value, error) {
	size, err := v.Call("size").Decode[int]()
	items := make([]Value, size)
	for i := range items {
		items[i] = v.Call("get", i)
	}
	return items, err
}
