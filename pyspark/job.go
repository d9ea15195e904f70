package pyspark

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/internal/atomicfile"
	"github.com/planlab/planlab/pyspark/hook"
	"github.com/planlab/planlab/pyspark/internal/remote"
)

// DefaultMaxInputBytes is the default of Options.MaxInputBytes.
const DefaultMaxInputBytes = 512 << 20

// Options configure the checks of a job. The callbacks are never called concurrently.
type Options struct {
	// Filter selects the actions to check.
	Filter Filter
	// MaxInputBytes is the total size of an action's inputs above which the check runs in Spark. Zero is DefaultMaxInputBytes.
	MaxInputBytes int64
	// SkipsUserCode leaves an action unchecked if checking it would call a UDF again.
	SkipsUserCode bool
	// ExplainsRowLoss sets Report.Why, and OutlinesBothPaths sets Report.Paths.
	ExplainsRowLoss, OutlinesBothPaths bool
	// Timeout bounds each statement that planlab runs in Spark. Zero is sqlengine.DefaultTimeout.
	Timeout time.Duration
	// Budget bounds the diagnosis of each difference. Its OnProgress is ignored.
	Budget diff.Budget
	// OnReport is required, and is called with the report of each action.
	OnReport func(*Report)
	// OnNotice, if set, is called with a message for the user, and OnProgress with the state of a long check.
	OnNotice, OnProgress func(string)
}

// server answers the hook. It serves the actions of any number of processes and threads.
type server struct {
	Options
	// directory is private, and holds the files through which rows are transferred.
	directory string
	inputs    inputCache
	// mutex guards the callbacks and the fields below.
	mutex sync.Mutex
	// notices has the messages that were already given, and checkCounts the number of checks of each action.
	notices     map[string]bool
	checkCounts map[Action]int
}

// maxSocketDirectoryLength keeps the path of the socket within the limit of every system.
const maxSocketDirectoryLength = 70

// withServer calls callback with a new server, and removes its directory afterwards.
func withServer(options Options, callback func(*server) error) error {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil || len(parent) > maxSocketDirectoryLength {
		parent = "/tmp"
	}
	directory, err := os.MkdirTemp(parent, "planlab-")
	if err != nil {
		return err
	}
	if options.MaxInputBytes == 0 {
		options.MaxInputBytes = DefaultMaxInputBytes
	}
	s := &server{Options: options, directory: directory, notices: map[string]bool{}, checkCounts: map[Action]int{}}
	s.inputs.capacity = options.MaxInputBytes
	defer os.RemoveAll(directory) //nolint:errcheck // a failure cannot change a verdict
	return callback(s)
}

// RunJob adds the hook to the environment of job, runs it, and checks its actions. It returns the error of job.Run. If ctx is
// cancelled, the checks stop and the job continues without them.
func RunJob(ctx context.Context, job *exec.Cmd, options Options) error {
	return withServer(options, func(s *server) error {
		socketPath := filepath.Join(s.directory, "socket")
		for name, source := range map[string]string{"planlab_hook.py": hook.Source, "sitecustomize.py": hook.SiteCustomize} {
			if err := os.WriteFile(filepath.Join(s.directory, name), []byte(source), 0o600); err != nil {
				return err
			}
		}
		listener, err := net.Listen("unix", socketPath)
		if err != nil {
			return err
		}
		job.Env = addHookVariables(job.Environ(), s.directory, socketPath)
		ctx, cancel := context.WithCancel(ctx)
		var connections sync.WaitGroup
		defer connections.Wait()
		defer cancel()
		context.AfterFunc(ctx, func() { _ = listener.Close() }) // Accept then fails
		connections.Go(func() { s.acceptConnections(ctx, listener, &connections) })
		return job.Run()
	})
}

// addHookVariables returns environment with directory first in PYTHONPATH, and with the path of the socket.
func addHookVariables(environment []string, directory, socketPath string) []string {
	searchPath := directory
	for _, variable := range environment {
		if existing, ok := strings.CutPrefix(variable, "PYTHONPATH="); ok && existing != "" {
			searchPath = directory + string(os.PathListSeparator) + existing
		}
	}
	return append(environment, "PYTHONPATH="+searchPath, hook.SocketVariable+"="+socketPath)
}

func (s *server) acceptConnections(ctx context.Context, listener net.Listener, connections *sync.WaitGroup) {
	defer listener.Close() //nolint:errcheck // the hook must not wait for a connection that is never accepted
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		connections.Go(func() {
			defer conn.Close()                                          //nolint:errcheck // closing lets the job resume
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })() // calls then fail
			s.serveAction(ctx, remote.NewChannel(conn, conn))
		})
	}
}

// ServeDataFrame checks the DataFrame of one call of the Python function check_dataframe, which writes to r and reads from w.
func ServeDataFrame(ctx context.Context, r io.Reader, w io.Writer, options Options) error {
	return withServer(options, func(s *server) error {
		channel := remote.NewChannel(r, w)
		s.serveAction(ctx, channel)
		return channel.Resume()
	})
}

// ModuleName is the name of the file that WriteModule creates.
const ModuleName = "planlab.py"

// WriteModule writes the Python module that checks single DataFrames to directory. The module runs the program executable.
// It replaces an existing file only if that is an earlier version of the module.
func WriteModule(directory, executable string) (path string, err error) {
	path = filepath.Join(directory, ModuleName)
	firstLine, _, _ := strings.Cut(hook.Source, "\n")
	existing, err := os.ReadFile(path)
	if err == nil && !strings.HasPrefix(string(existing), firstLine) {
		return "", fmt.Errorf("%s exists and is not planlab's module", path)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return "", err
	}
	source := strings.Replace(hook.Source, `EXECUTABLE = "planlab"`, "EXECUTABLE = "+strconv.QuoteToASCII(executable), 1)
	return path, atomicfile.Write(path, true, func(w io.Writer) error {
		_, err := io.WriteString(w, source)
		return err
	})
}

// isFirstOccurrence reports whether this is the first call with key.
func (s *server) isFirstOccurrence(key string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	isFirst := !s.notices[key]
	s.notices[key] = true
	return isFirst
}

// invokeCallback calls callback with argument, unless it is nil.
func (s *server) invokeCallback[T any](callback func(T), argument T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if callback != nil {
		callback(argument)
	}
}
