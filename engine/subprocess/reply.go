package subprocess

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
)

// errInvalidReply reports a reply that is valid JSON of the wrong form.
var errInvalidReply = errors.New("invalid reply")

// readReply reads one reply, and passes each row of its result to yield. engineError is the value of its "err" member, if any.
func readReply(decoder *jsontext.Decoder, yield func([]jsontext.Value)) (engineError *string, err error) {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != jsontext.KindBeginObject {
		return nil, cmp.Or(err, errInvalidReply)
	}
	hasResult := false
	for err == nil && decoder.PeekKind() != jsontext.KindEndObject {
		var name string
		switch err = json.UnmarshalDecode(decoder, &name); {
		case err != nil:
		case name == "err":
			err = json.UnmarshalDecode(decoder, &engineError)
		case name == "result" && decoder.PeekKind() == jsontext.KindBeginArray:
			hasResult, err = true, readRows(decoder, yield)
		default:
			err = decoder.SkipValue()
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	if err == nil && !hasResult && engineError == nil {
		err = errInvalidReply
	}
	return engineError, err
}

func readRows(decoder *jsontext.Decoder, yield func([]jsontext.Value)) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != jsontext.KindEndArray {
		var cells []jsontext.Value
		if err := json.UnmarshalDecode(decoder, &cells); err != nil {
			return err
		}
		yield(cells)
	}
	_, err := decoder.ReadToken()
	return err
}
