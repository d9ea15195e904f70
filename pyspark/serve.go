package pyspark

import (
	"context"
	"errors"
	"fmt"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/pyspark/hook"
	"github.com/planlab/planlab/pyspark/internal/remote"
)

var errSparkConnect = errors.New("a Spark Connect session cannot be checked, since its plans are in another process. Run the job " +
	"without SPARK_REMOTE, --remote or builder.remote(), or check its SQL with: planlab diff --engine sc://HOST:PORT")

// errNotAnAction means that a call needs no report: it computes no rows, or it failed, which the job itself reports.
var errNotAnAction = errors.New("the call is not an action")

// serveAction handles one intercepted call. The job resumes when the caller closes the channel.
func (s *server) serveAction(ctx context.Context, channel *remote.Channel) {
	var event callEvent
	if channel.ReadEvent(&event) != nil {
		return
	}
	c := &actionCheck{server: s, ctx: ctx, channel: channel, event: &event, action: event.getAction(), inputsByNode: map[int]*input{}}
	var r *Report
	var err error
	if panicked := abort.Try(func() { r, err = c.dispatchCall() }); panicked != nil {
		err = panicked
	}
	c.releaseObjects()
	if errors.Is(err, errNotAnAction) || ctx.Err() != nil && r == nil {
		return
	}
	if err != nil {
		r = c.newErrorReport(err)
	}
	s.invokeCallback(s.OnReport, r)
}

func (c *actionCheck) dispatchCall() (*Report, error) {
	switch e := c.event; {
	case e.Protocol != hook.ProtocolVersion:
		return nil, fmt.Errorf("the Python module has protocol version %d, expected %d; write it again with planlab pyspark --write-module",
			e.Protocol, hook.ProtocolVersion)
	case e.Method == connectMethod && c.isFirstOccurrence(connectMethod):
		return nil, errSparkConnect
	case e.Method == connectMethod:
		return nil, errNotAnAction
	case e.Method == sqlMethod:
		return c.handleSQLCall()
	default:
		return c.checkAction()
	}
}

// waitForReturn lets the call run, and returns errNotAnAction if it raised an exception.
func (c *actionCheck) waitForReturn() error {
	if c.event.Method == checkMethod {
		return nil
	}
	if c.channel.Resume() != nil || c.channel.ReadEvent(&c.returned) != nil {
		return errNotAnAction
	}
	return nil
}

// reserveCheck reports whether c.Filter selects the action, and if so counts it.
func (c *actionCheck) reserveCheck() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.Filter.isSelected(c.action) || c.Filter.MaxRepeats > 0 && c.checkCounts[c.action] >= c.Filter.MaxRepeats {
		return false
	}
	c.checkCounts[c.action]++
	return true
}

// checkAction lets the action run, and checks it. Before a write it reads the input files, which the write may change.
// Nothing that can run the job's code precedes the action.
func (c *actionCheck) checkAction() (*Report, error) {
	if !c.reserveCheck() {
		return nil, errNotAnAction
	}
	dataFrame := c.channel.Action().Call("get_dataframe")
	var earlyErr error
	if c.event.isWrite() {
		earlyErr = c.exportPlan(dataFrame)
	}
	if c.event.isWrite() && earlyErr == nil {
		c.prepareWrite()
	}
	if err := c.waitForReturn(); err != nil {
		return nil, err
	}
	if !c.event.isWrite() {
		earlyErr = c.exportPlan(dataFrame)
	}
	if earlyErr != nil {
		return nil, earlyErr
	}
	return c.runCheck()
}
