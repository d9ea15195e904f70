package spark

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	"uuid"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/credentials/local"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
)

// endpoint is a parsed sc:// URL, as Spark's client-connection-string.md defines it.
// spark-connect-go's parser is not used: it ignores use_ssl, and drops a token that contains "=".
type endpoint struct {
	host, port               string
	token, userID, userAgent string
	// sessionID is the session_id parameter, or empty.
	sessionID      string
	useSSL         bool
	maxMessageSize int
	// keepalive is used if keepaliveEnabled is true.
	keepalive        keepalive.ClientParameters
	keepaliveEnabled bool
	// headers holds every other parameter.
	headers metadata.MD
}

var errMalformedURL = errors.New("the engine's URL is malformed; expected sc://HOST[:PORT][/;NAME=VALUE;...]")

// parseEndpoint returns errors that contain no part of address, which may hold a token.
func parseEndpoint(address string) (*endpoint, error) {
	base, parameters, _ := strings.Cut(address, ";")
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "sc" || u.Hostname() == "" || u.User != nil ||
		u.Path != "" && u.Path != "/" || u.RawQuery != "" || u.Fragment != "" {
		return nil, errMalformedURL
	}
	e := &endpoint{
		host: u.Hostname(), port: cmp.Or(u.Port(), "15002"), token: os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN"),
		userID: cmp.Or(os.Getenv("SPARK_USER"), os.Getenv("USER"), "na"), userAgent: "planlab",
		maxMessageSize: math.MaxInt32, headers: metadata.MD{},
		keepalive: keepalive.ClientParameters{Time: time.Minute, Timeout: 20 * time.Second, PermitWithoutStream: true},
	}
	keepaliveDisabled := false
	for i, parameter := range strings.FieldsFunc(parameters, func(r rune) bool { return r == ';' }) {
		name, encoded, hasValue := strings.Cut(parameter, "=")
		text, err := url.PathUnescape(encoded)
		if !hasValue || err != nil || !parameterName.MatchString(name) {
			return nil, fmt.Errorf("parameter %d of the engine's URL is not NAME=VALUE with a percent-encoded value", i+1)
		}
		if err := e.setParameter(name, text); err != nil {
			return nil, fmt.Errorf("parameter %s of the engine's URL %w", name, err)
		}
		if name == "grpc_keepalive_enabled" {
			keepaliveDisabled = !e.keepaliveEnabled
		}
		// A server that predates these parameters closes a connection that pings, so pings are sent only on request.
		e.keepaliveEnabled = !keepaliveDisabled && (e.keepaliveEnabled || strings.HasPrefix(name, "grpc_keepalive_"))
	}
	return e, nil
}

var parameterName = regexp.MustCompile(`^[\w.-]+$`)

func (e *endpoint) setParameter(name, text string) (err error) {
	var number int
	switch name {
	case "token":
		e.token = text
	case "user_id":
		e.userID = text
	case "user_agent":
		e.userAgent = text
	case "session_id":
		if _, err := uuid.Parse(text); err != nil {
			return errors.New("must be a UUID")
		}
		e.sessionID = text
	case "use_ssl":
		e.useSSL, err = parseBool(text)
	case "grpc_max_message_size":
		e.maxMessageSize, err = parsePositiveInt(text)
	case "grpc_keepalive_enabled":
		e.keepaliveEnabled, err = parseBool(text)
	case "grpc_keepalive_without_calls":
		e.keepalive.PermitWithoutStream, err = parseBool(text)
	case "grpc_keepalive_time_ms":
		number, err = parsePositiveInt(text)
		e.keepalive.Time = time.Duration(number) * time.Millisecond
	case "grpc_keepalive_timeout_ms":
		number, err = parsePositiveInt(text)
		e.keepalive.Timeout = time.Duration(number) * time.Millisecond
	default:
		if strings.EqualFold(name, "use_ssl") || strings.EqualFold(name, "token") { // as a header it would be sent in plaintext
			return errors.New("must be in lower case")
		}
		e.headers.Append(name, text)
	}
	return err
}

func parseBool(text string) (bool, error) {
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		return false, errors.New("must be true or false")
	}
	return strings.EqualFold(text, "true"), nil
}

func parsePositiveInt(text string) (int, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || number < 1 {
		return 0, errors.New("must be a positive 32-bit integer")
	}
	return int(number), nil
}

// newTransportCredentials follows PySpark: a token implies TLS, except for the host localhost.
func (e *endpoint) newTransportCredentials() credentials.TransportCredentials {
	switch {
	case !e.useSSL && e.token == "":
		return insecure.NewCredentials()
	case !e.useSSL && strings.EqualFold(e.host, "localhost"):
		return local.NewCredentials() // plaintext, and refused unless the peer is a loopback address
	default:
		return credentials.NewTLS(nil)
	}
}

func (e *endpoint) dial() (*grpc.ClientConn, error) {
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(e.newTransportCredentials()), grpc.WithUserAgent(e.userAgent),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(e.maxMessageSize), grpc.MaxCallSendMsgSize(e.maxMessageSize)),
	}
	if e.keepaliveEnabled {
		options = append(options, grpc.WithKeepaliveParams(e.keepalive))
	}
	return grpc.NewClient("passthrough:///"+net.JoinHostPort(e.host, e.port), options...)
}

// buildRequestMetadata returns the headers of every call.
func (e *endpoint) buildRequestMetadata() metadata.MD {
	if e.token == "" {
		return e.headers
	}
	return metadata.Join(e.headers, metadata.Pairs("authorization", "Bearer "+e.token))
}
