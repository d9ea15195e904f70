// Package subprocess connects to an engine through a child process that implements the
// external-driver protocol of sqllogictest-rs.
//
// Each request is a line {"sql": "..."}. Each reply is {"result": [[...]]} or
// {"err": "..."}. A cell is a string, or else null, a number, a boolean, an array
// of cells for a nested value, or {"hex": "..."} for bytes.
package subprocess

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// Driver is a program that implements the protocol.
type Driver struct {
	Family dialect.Family
	// Args are the program and its arguments.
	Args []string
	// Local is true if the engine runs inside the program, on this machine. The program then
	// starts in its own temporary directory, from which it bulk loads tables.
	Local bool
	Env   []string
}

// NewShellDriver returns a Driver that runs command in the system shell.
func NewShellDriver(family dialect.Family, command string) Driver {
	return Driver{Family: family, Args: append(getShellArgs(), command)}
}

// Open starts the driver.
func (d Driver) Open(ctx context.Context, options sqlengine.Options) (*sqlengine.Engine, error) {
	options.Private = d.Local
	return sqlengine.New(ctx, d.Family, d.start, options)
}

// allowInvalidUTF8 is needed because an engine's text, such as SQLite's, may hold any bytes.
var allowInvalidUTF8 = jsontext.AllowInvalidUTF8(true)

type request struct {
	SQL string `json:"sql"`
}

type conn struct {
	Driver
	traits    sqlengine.Traits
	process   *exec.Cmd
	input     io.WriteCloser
	output    *os.File
	replies   *jsontext.Decoder
	stderr    stderrBuffer
	exited    chan struct{}
	directory string
	// textOnly is true if the driver encodes NULL as a string.
	textOnly bool
}

func (d Driver) start(ctx context.Context) (_ sqlengine.Conn, err error) {
	c := &conn{Driver: d, traits: sqlengine.GetTraits(d.Family), process: exec.Command(d.Args[0], d.Args[1:]...), exited: make(chan struct{})}
	c.process.Env = append(os.Environ(), d.Env...)
	c.process.Stderr, c.process.WaitDelay = &c.stderr, time.Second
	if d.Local {
		if c.directory, err = os.MkdirTemp("", "planlab-"); err != nil {
			return nil, err
		}
		c.process.Dir, c.process.Env = c.directory, append(c.process.Env, "TMPDIR="+c.directory)
	}
	output, childOutput, err := os.Pipe()
	if err == nil {
		c.process.Stdout, c.output = childOutput, output
		c.replies = jsontext.NewDecoder(output, allowInvalidUTF8)
		c.input, err = c.process.StdinPipe()
	}
	setProcessGroup(c.process)
	if err == nil {
		err = c.process.Start()
	}
	_ = childOutput.Close() // reads would not return EOF while this process holds the write end
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.directory))
	}
	go func() {
		_ = c.process.Wait() // ProcessState has the outcome
		close(c.exited)
	}()
	ctx, cancel := context.WithTimeout(ctx, startupTimeout)
	defer cancel()
	c.textOnly = true
	err = c.sendRequest(ctx, "SELECT NULL", func(cells []jsontext.Value) {
		c.textOnly = len(cells) != 1 || cells[0].Kind() != jsontext.KindNull
	})
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// startupTimeout is the timeout of the driver's first reply. Spark on a cluster may need minutes.
const startupTimeout = 5 * time.Minute

// shutdownTimeout is how long Close waits for the driver to exit after closing its standard input.
const shutdownTimeout = 10 * time.Second

// Close terminates the driver and its process group.
func (c *conn) Close() error {
	_ = c.input.Close() // the driver may have exited
	select {
	case <-c.exited:
	case <-time.After(shutdownTimeout):
	}
	killProcessGroup(c.process)
	<-c.exited
	return errors.Join(c.output.Close(), os.RemoveAll(c.directory))
}

// sendRequest sends statement, and passes each row of the reply to yield.
func (c *conn) sendRequest(ctx context.Context, statement string, yield func([]jsontext.Value)) error {
	defer context.AfterFunc(ctx, func() { killProcessGroup(c.process) })()
	var engineError *string
	err := json.MarshalEncode(jsontext.NewEncoder(c.input, allowInvalidUTF8), request{statement})
	if err == nil {
		engineError, err = readReply(c.replies, yield)
	}
	_, invalidSyntax := errors.AsType[*jsontext.SyntacticError](err)
	_, invalidType := errors.AsType[*json.SemanticError](err)
	if invalidType || invalidSyntax && !errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errInvalidReply) {
		killProcessGroup(c.process)
		return &engine.Failure{Kind: "crash", Detail: `the driver's reply is not {"result": ...} or {"err": ...}`}
	}
	if err != nil {
		select {
		case <-c.exited:
			err = errors.New(c.process.ProcessState.String())
		case <-time.After(2 * time.Second):
		}
		message, frames := describeCrash(c.stderr.String())
		detail := fmt.Sprintf("the engine's process exited (%v) %s", err, message)
		return &engine.Failure{Kind: "crash", Detail: strings.TrimSpace(detail), Frames: frames}
	}
	if engineError != nil {
		return errors.New(*engineError)
	}
	return nil
}

func (c *conn) Exec(ctx context.Context, statement string) error {
	return c.sendRequest(ctx, statement, func([]jsontext.Value) {})
}

func (c *conn) Query(ctx context.Context, query string, expected []value.Field) (*logical.Result, error) {
	return sqlengine.CollectRows(ctx, c, query, expected)
}

// Stream implements sqlengine.Streamer.
func (c *conn) Stream(ctx context.Context, query string, expected []value.Field, yield func(value.Row)) (*logical.Result, error) {
	var slab value.Slab
	var decodeErr error
	err := c.sendRequest(ctx, query, func(cells []jsontext.Value) {
		row := slab.New(len(cells))
		for i := 0; i < len(cells) && decodeErr == nil; i++ {
			row[i], decodeErr = c.decodeCell(cells[i], sqlengine.GetExpectedType(expected, i))
		}
		if decodeErr == nil {
			yield(row)
		}
	})
	return &logical.Result{TextOnly: c.textOnly}, cmp.Or(err, decodeErr)
}
