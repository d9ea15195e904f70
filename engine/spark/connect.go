// Package spark is the engine for Spark: a Spark Connect server, or a local PySpark session.
package spark

import (
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"strings"
	"time"
	"uuid"

	_ "github.com/apache/spark-connect-go/spark/client" // registers the protocol's messages
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/engine/subprocess"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// StartLocal starts a Spark session in the interpreter python, which must have PySpark. Close stops the session.
func StartLocal(ctx context.Context, python string, options sqlengine.Options) (*sqlengine.Engine, error) {
	driver, err := subprocess.NewPythonDriver(dialect.Spark, python, "")
	if err != nil {
		return nil, err
	}
	return driver.Open(ctx, options)
}

// Connect opens a session on the server at address, an sc:// URL. The token defaults to $SPARK_CONNECT_AUTHENTICATE_TOKEN.
func Connect(ctx context.Context, address string, options sqlengine.Options) (*sqlengine.Engine, error) {
	target, err := parseEndpoint(address)
	if err != nil {
		return nil, err
	}
	options.Secrets, options.HasSessionViews = append(options.Secrets, target.token), target.sessionID != ""
	return sqlengine.New(ctx, dialect.Spark, func(ctx context.Context) (sqlengine.Conn, error) {
		client, err := target.dial()
		if err != nil {
			return nil, err
		}
		c := &conn{endpoint: target, client: client, session: uuid.New().String()}
		if target.sessionID != "" {
			if err := c.cloneSession(ctx); err != nil {
				return nil, errors.Join(err, client.Close())
			}
		}
		return c, nil
	}, options)
}

// conn makes the gRPC calls directly. The library's session takes two round trips per query, fails on
// some types, and supports neither interrupting a query nor releasing the session. Its message types are
// internal, so they are looked up by name and populated from JSON.
type conn struct {
	endpoint *endpoint
	client   *grpc.ClientConn
	session  string
}

type object = map[string]any

func newMessage(name string) protoreflect.Message {
	kind, _ := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name)) // the blank import registers it
	return kind.New()
}

// newRequest returns the request message of method for session, populated from fields.
func (c *conn) newRequest(method, session string, fields object) (protoreflect.Message, error) {
	fields["sessionId"] = session
	fields["userContext"] = object{"userId": c.endpoint.userID}
	fields["clientType"] = c.endpoint.userAgent
	encoded, err := json.Marshal(fields)
	request := newMessage(method + "Request")
	return request, errors.Join(err, protojson.Unmarshal(encoded, request.Interface()))
}

// sendRequest sends request, and calls onResponse, if not nil, with each response, a message of type responseName.
func (c *conn) sendRequest(ctx context.Context, method string, request protoreflect.Message, responseName string,
	onResponse func(protoreflect.Message) error,
) error {
	ctx, cancel := context.WithCancel(metadata.NewOutgoingContext(ctx, c.endpoint.buildRequestMetadata()))
	defer cancel()
	stream, err := c.client.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/spark.connect.SparkConnectService/"+method)
	if err != nil {
		return err
	}
	if err := stream.SendMsg(request.Interface()); err != nil && !errors.Is(err, io.EOF) { // after io.EOF, RecvMsg returns the cause
		return err
	}
	err = stream.CloseSend()
	for err == nil {
		response := newMessage(responseName)
		err = stream.RecvMsg(response.Interface())
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && onResponse != nil {
			err = onResponse(response)
		}
	}
	return err
}

// callInSession calls method in the session of c, and converts the gRPC status to an error.
func (c *conn) callInSession(ctx context.Context, method string, fields object, onResponse func(protoreflect.Message) error) error {
	request, err := c.newRequest(method, c.session, fields)
	if err == nil {
		err = c.sendRequest(ctx, method, request, method+"Response", onResponse)
	}
	switch failure := status.Convert(err); {
	case err == nil:
		return nil
	case failure.Code() == codes.Unavailable:
		return &engine.Failure{Kind: "crash", Detail: "the server is unreachable: " + failure.Message()}
	default:
		return errors.New(failure.Message())
	}
}

// cloneSession initializes c.session as a copy of the session in the URL, with its settings and temporary views.
// planlab changes the current database and settings of its session and then releases it, so it cannot share one.
func (c *conn) cloneSession(ctx context.Context) error {
	// The library predates CloneSessionRequest, which is ReleaseSessionRequest's first three fields and new_session_id.
	const newSessionIDField = 4
	request, err := c.newRequest("ReleaseSession", c.endpoint.sessionID, object{})
	if err != nil {
		return err
	}
	request.SetUnknown(protowire.AppendString(protowire.AppendTag(nil, newSessionIDField, protowire.BytesType), c.session))
	switch failure := status.Convert(c.sendRequest(ctx, "CloneSession", request, "ReleaseSessionResponse", nil)); {
	case failure.Code() == codes.OK, strings.Contains(failure.Message(), "SESSION_NOT_FOUND"): // any client would get a new session
		return nil
	case failure.Code() == codes.Unimplemented:
		return errors.New("session_id requires Spark 4.1 or later, which supports CloneSession")
	default:
		return errors.New(failure.Message())
	}
}

func (c *conn) executeCommand(ctx context.Context, command object) error {
	return c.callInSession(ctx, "ExecutePlan", object{"plan": object{"command": command}}, nil)
}

func (c *conn) Exec(ctx context.Context, statement string) error {
	return c.executeCommand(ctx, object{"sqlCommand": object{"sql": statement}})
}

func getField(m protoreflect.Message, name protoreflect.Name) protoreflect.Value {
	return m.Get(m.Descriptor().Fields().ByName(name))
}

func (c *conn) Query(ctx context.Context, query string, expected []value.Field) (*logical.Result, error) {
	return sqlengine.CollectRows(ctx, c, query, expected)
}

// Stream implements sqlengine.Streamer.
func (c *conn) Stream(ctx context.Context, query string, _ []value.Field, yield func(value.Row)) (*logical.Result, error) {
	result := &logical.Result{}
	var slab value.Slab
	fields := object{"plan": object{"root": object{"sql": object{"query": query}}}}
	return result, c.callInSession(ctx, "ExecutePlan", fields, func(response protoreflect.Message) error {
		data := getField(getField(response, "arrow_batch").Message(), "data").Bytes()
		if len(data) == 0 {
			return nil
		}
		return decodeBatch(data, &slab, yield)
	})
}

// Close interrupts any running query and releases the session.
func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	_ = c.callInSession(ctx, "Interrupt", object{"interruptType": "INTERRUPT_TYPE_ALL"}, nil) // on failure the server expires the session
	_ = c.callInSession(ctx, "ReleaseSession", object{}, nil)
	return c.client.Close()
}
