// Package session runs SQL and Catalyst plans in a private clone of a job's SparkSession.
package session

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/pyspark/internal/remote"
)

//go:embed Bridge.java
var bridgeSource string

// NewBridge returns a new object of the class in Bridge.java, in the JVM of the job on channel.
func NewBridge(channel *remote.Channel) remote.Value {
	return channel.Action().Call("create_java_object", bridgeSource, "planlab.Bridge")
}

// Session is a clone of the job's session. It implements sqlengine.HostedConn.
type Session struct {
	// Bridge is an object of the class in Bridge.java, and Spark is the cloned SparkSession.
	Bridge, Spark remote.Value
	// MaxBytes bounds the size of each result that Query transfers, and HasExceededLimit is true once one was larger.
	MaxBytes         int64
	HasExceededLimit bool
	// IgnoresOrder lets Query shuffle a result whose partitions may not fit in the driver's heap.
	IgnoresOrder bool
	// TransferredBytes is the total size of the results of Query.
	TransferredBytes int64
	// Origins maps a table to the DataFrame from which its rows were read.
	Origins map[*logical.Table]remote.Value

	directory string
	viewCount int
	// checkpoints maps the name of each view of MaterializeView to its DataFrame.
	checkpoints map[string]remote.Value
}

// Open clones jobSession. directory must be private, and accessible to the JVM.
func Open(channel *remote.Channel, jobSession remote.Value, directory string) (*Session, error) {
	s := &Session{
		Bridge: NewBridge(channel), MaxBytes: math.MaxInt64, directory: directory,
		Origins: map[*logical.Table]remote.Value{}, checkpoints: map[string]remote.Value{},
	}
	s.Spark = s.Bridge.Call("openSession", jobSession)
	return s, s.Spark.Err()
}

// Run calls a method of the bridge outside the job's thread. The Spark jobs that it starts are cancelled at the deadline of ctx.
func (s *Session) Run(ctx context.Context, method string, arguments ...any) remote.Value {
	timeout := time.Duration(math.MaxInt64)
	if deadline, ok := ctx.Deadline(); ok {
		timeout = time.Until(deadline)
	}
	return s.Bridge.Call("runOperation", method, arguments, timeout.Milliseconds()+1)
}

// Exec implements sqlengine.Conn.
func (s *Session) Exec(ctx context.Context, statement string) error {
	return s.Run(ctx, "runSQL", statement).Err()
}

// Close implements sqlengine.HostedConn.
func (s *Session) Close() error { return s.Bridge.Call("restoreSettings").Err() }

// ListRequiredRules implements sqlengine.HostedConn.
func (s *Session) ListRequiredRules() ([]string, error) {
	names, err := s.Spark.Call("sessionState").Call("optimizer").Call("nonExcludableRules").Call("mkString", " ").Decode[string]()
	return strings.Fields(names), err
}

// Release frees the storage of the materialized views.
func (s *Session) Release(ctx context.Context) (err error) {
	for name := range s.checkpoints {
		err = errors.Join(err, s.DropView(ctx, name))
	}
	return err
}

// NewViewName returns a name that no view has.
func (s *Session) NewViewName() string {
	s.viewCount++
	return fmt.Sprint("planlab_view_", s.viewCount)
}

// CreateView creates the temporary view name of dataFrame.
func (s *Session) CreateView(ctx context.Context, name string, dataFrame remote.Value) error {
	if err := s.DropView(ctx, name); err != nil {
		return err
	}
	return dataFrame.Call("createTempView", name).Err()
}

// DropView implements sqlengine.HostedConn.
func (s *Session) DropView(_ context.Context, name string) error {
	err := s.Spark.Call("sessionState").Call("catalog").Call("dropTempView", name).Err()
	if checkpoint, ok := s.checkpoints[name]; ok {
		delete(s.checkpoints, name)
		id := GetPlan(checkpoint).Call("rdd").Call("id")
		err = errors.Join(err, s.Spark.Call("sparkContext").Call("unpersistRDD", id, false).Err())
	}
	return err
}

// MaterializeView implements sqlengine.HostedConn. The rows stay in the executors, so no shared file system is needed.
func (s *Session) MaterializeView(ctx context.Context, name, query string) error {
	checkpoint := s.Run(ctx, "createCheckpoint", s.Run(ctx, "runSQL", query))
	if err := s.CreateView(ctx, name, s.Run(ctx, "detachDataFrame", checkpoint)); err != nil {
		return err
	}
	s.checkpoints[name] = checkpoint
	return nil
}

// CreateCheckpoint returns the result of localCheckpoint on dataFrame, which exists until Release.
func (s *Session) CreateCheckpoint(ctx context.Context, dataFrame remote.Value) remote.Value {
	checkpoint := s.Run(ctx, "createCheckpoint", dataFrame)
	if checkpoint.Err() == nil {
		s.checkpoints[s.NewViewName()] = checkpoint
	}
	return checkpoint
}

// GetPlan returns the analyzed plan of dataFrame, with each command replaced by its result so that it cannot run again.
func GetPlan(dataFrame remote.Value) remote.Value {
	return dataFrame.Call("queryExecution").Call("commandExecuted")
}

// GetClassName returns the simple name of the class of the Java object.
func GetClassName(object remote.Value) (string, error) {
	return object.Call("getClass").Call("getSimpleName").Decode[string]()
}
