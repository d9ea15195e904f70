package spark

import (
	"crypto/tls"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"uuid"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/frame"
	"github.com/planlab/planlab/plantest"
)

// startServer starts a gRPC server that rejects every call, and returns its port and the headers of the calls.
func startServer(t *testing.T, options ...grpc.ServerOption) (string, chan metadata.MD) {
	calls := make(chan metadata.MD, 100)
	server := grpc.NewServer(append(options, grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		headers, _ := metadata.FromIncomingContext(stream.Context())
		calls <- headers
		return status.Errorf(codes.Unauthenticated, "rejected %s", headers["authorization"])
	}))...)
	listener := plantest.Must(net.Listen("tcp", "127.0.0.1:0"))
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	t.Cleanup(server.Stop)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port, calls
}

func TestTransportFollowsTheConnectionString(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate, which is valid for 127.0.0.1
	certified.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})
	t.Setenv("SSL_CERT_FILE", plantest.WriteTempFile(t, "ca.pem", string(certificate)))
	for _, c := range []struct {
		address, environmentToken string
		serverTLS, connects       bool
		header, expected          string
	}{
		{address: "127.0.0.1:PORT", connects: true, header: "authorization"},
		{address: "127.0.0.1:PORT/;use_ssl=true", serverTLS: true, connects: true, header: "use_ssl"},
		{address: "127.0.0.1:PORT/;use_ssl=true"},
		{address: "127.0.0.1:PORT/;token=hunter2=="},
		{address: "127.0.0.1:PORT/;token=hunter2;use_ssl=false"},
		{address: "127.0.0.1:PORT", environmentToken: "hunter2"},
		{address: "127.0.0.1:PORT/;token=hunter2==", serverTLS: true, connects: true, header: "authorization", expected: "Bearer hunter2=="},
		{address: "localhost:PORT/;token=hunter2%3B+", connects: true, header: "authorization", expected: "Bearer hunter2;+"},
		{address: "localhost:PORT/;user_id=me", environmentToken: "hunter2", connects: true, header: "authorization", expected: "Bearer hunter2"},
		{address: "localhost:PORT/;use_ssl=true", serverTLS: true}, // the certificate is not for this name
		{address: "127.0.0.1:PORT/;X-Cluster-Id=7;grpc_keepalive_time_ms=30000", connects: true, header: "x-cluster-id", expected: "7"},
	} {
		t.Run(c.address, func(t *testing.T) {
			t.Setenv("SPARK_CONNECT_AUTHENTICATE_TOKEN", c.environmentToken)
			var options []grpc.ServerOption
			if c.serverTLS {
				options = append(options, grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: certified.TLS.Certificates})))
			}
			port, calls := startServer(t, options...)
			_, err := Connect(t.Context(), "sc://"+strings.Replace(c.address, "PORT", port, 1), sqlengine.Options{})
			if err == nil || strings.Contains(err.Error(), "hunter2") || (len(calls) > 0) != c.connects {
				t.Fatalf("the server got %d calls, and the error is %v", len(calls), err)
			}
			if c.connects {
				plantest.AssertEqual(t, strings.Join((<-calls)[c.header], ","), c.expected)
			}
		})
	}
}

func TestMalformedConnectionStrings(t *testing.T) {
	for address, expected := range map[string]string{
		"sc://host/prefix/;token=hunter2": "malformed",
		"sc://me:hunter2@host":            "malformed",
		"sc://host/?token=hunter2":        "malformed",
		"sc://host/;token=a;hunter2":      "parameter 2",
		"sc://host/;use_ssl=hunter2":      "true or false",
		"sc://host/;Token=hunter2":        "lower case",
		"sc://host/;session_id=hunter2":   "UUID",
	} {
		_, err := parseEndpoint(address)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: the error is %v, expected %q", address, err, expected)
		}
	}
}

func TestExistingSessionIsClonedAndNotReleased(t *testing.T) {
	address := os.Getenv("PLANLAB_TEST_SPARK")
	if address == "" {
		t.Skip("PLANLAB_TEST_SPARK is not set")
	}
	target := plantest.Must(parseEndpoint(address))
	user := &conn{endpoint: target, client: plantest.Must(target.dial()), session: uuid.New().String()}
	defer func() { _ = user.Close() }()
	plantest.Must(0, user.Exec(t.Context(), "CREATE TEMPORARY VIEW answer AS SELECT 42 AS n"))

	e := plantest.Must(Connect(t.Context(), address+"/;session_id="+user.session, sqlengine.Options{}))
	r := frame.On(t.Context(), e).SQL("CREATE TABLE t (n INT); INSERT INTO t VALUES (42); SELECT * FROM answer JOIN t USING (n)").Diff()
	if r.Verdict != diff.Same || r.ExpectedCount != 1 {
		t.Errorf("%s with %d rows: %v", r.Verdict, r.ExpectedCount, r.Err)
	}
	plantest.AssertEqual(t, r.UncheckedViews, []string{"answer"})
	plantest.AssertEqual(t, e.Close(), nil)
	plantest.AssertEqual(t, plantest.FormatRows(plantest.Must(user.Query(t.Context(), "SELECT n FROM answer", nil)).Rows), "(42)")
}
