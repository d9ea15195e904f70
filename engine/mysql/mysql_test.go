package mysql_test

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"

	"github.com/planlab/planlab/engine/mysql"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/plantest"
)

// The capability flags of MySQL's handshake.
const (
	protocol41 = 0x200
	clientSSL  = 0x800
)

// greetClient sends a server's handshake, and reports whether the client answers with a request for TLS.
func greetClient(conn net.Conn, capabilities uint16) bool {
	greeting := slices.Concat([]byte("\x0a8.4.0\x00\x01\x00\x00\x0012345678\x00"), binary.LittleEndian.AppendUint16(nil, capabilities))
	_, _ = conn.Write(append([]byte{byte(len(greeting)), 0, 0, 0}, greeting...)) // the read fails too
	var response [6]byte
	_, err := io.ReadFull(conn, response[:])
	return err == nil && binary.LittleEndian.Uint16(response[4:])&clientSSL != 0
}

func TestTLSIsUsedWhenTheServerOffersIt(t *testing.T) {
	for _, c := range []struct {
		parameters   string
		capabilities uint16
		expectedTLS  bool
		expectedErr  string
	}{
		{"", protocol41 | clientSSL, true, "connecting to MySQL"},
		{"", protocol41, false, "invalid connection"},
		{"?tls=false", protocol41 | clientSSL, false, "invalid connection"},
		{"?tls=true", protocol41, false, "server does not support TLS"},
	} {
		listener := plantest.Must(net.Listen("tcp", "127.0.0.1:0"))
		requestedTLS := make(chan bool, 1)
		go func() {
			conn := plantest.Must(listener.Accept())
			defer func() { _ = conn.Close() }()
			defer func() { _ = listener.Close() }()
			requestedTLS <- greetClient(conn, c.capabilities)
		}()
		_, err := mysql.Open(t.Context(), "mysql://me@"+listener.Addr().String()+"/shop"+c.parameters, sqlengine.Options{})
		plantest.AssertErrorContains(t, err, c.expectedErr)
		plantest.AssertEqual(t, <-requestedTLS, c.expectedTLS)
	}
}
