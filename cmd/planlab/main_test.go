package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/planlab/planlab/plantest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"planlab": main}) }

// engineVariables maps a script condition to the environment variable that selects the engine to test.
var engineVariables = map[string]string{
	"postgres": "PLANLAB_TEST_POSTGRES", "mysql": "PLANLAB_TEST_MYSQL", "spark": "PLANLAB_TEST_SPARK", "pyspark": "PLANLAB_TEST_PYSPARK",
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped with -short")
	}
}

// assertContains fails t unless text contains every one of substrings.
func assertContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	plantest.AssertErrorContains(t, errors.New(text), substrings...)
}

// copyExamples copies the repository's examples and corpus to directory.
func copyExamples(directory string) error {
	return errors.Join(
		os.CopyFS(directory+"/examples", os.DirFS("../../examples")),
		os.CopyFS(directory+"/corpus/cases", os.DirFS("../../corpus/cases")))
}

func hasDuckDB() bool { return exec.Command("planlab", "rules", "--engine", "duckdb").Run() == nil }

// startClosingServer starts a TCP server that closes every connection immediately, and returns its address.
func startClosingServer(t *testing.T) string {
	listener := plantest.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { plantest.AssertEqual(t, listener.Close(), nil) })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.Close() // nothing was written
		}
	}()
	return listener.Addr().String()
}

// checkExitStatus returns nil only if runErr, the result of running a command, means that it exited with the status expected.
func checkExitStatus(runErr error, expected string) error {
	actual := 0
	if runErr != nil {
		exit, ok := errors.AsType[*exec.ExitError](runErr)
		if !ok || !exit.Exited() { // it failed to start, was killed by a signal, or exceeded the test's deadline
			return fmt.Errorf("the command did not exit normally: %w", runErr)
		}
		actual = exit.ExitCode()
	}
	if strconv.Itoa(actual) != expected {
		return fmt.Errorf("exit status %d, expected %s", actual, expected)
	}
	return nil
}

func TestScripts(t *testing.T) {
	closingServer := startClosingServer(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *plantest.Update, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for _, name := range engineVariables {
				env.Setenv(name, os.Getenv(name))
			}
			env.Setenv("CLOSING_SERVER", closingServer)
			env.Setenv("HOME", os.Getenv("HOME")) // a Python launcher may need it
			return copyExamples(env.WorkDir)
		},
		Condition: func(name string) (bool, error) {
			if variable, ok := engineVariables[name]; ok {
				return os.Getenv(variable) != "" && !testing.Short(), nil
			}
			if name != "duckdb" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return hasDuckDB(), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// planlab-exits STATUS ARGS... runs planlab with ARGS, and asserts that it exits with STATUS.
			"planlab-exits": func(ts *testscript.TestScript, negated bool, args []string) {
				if negated || len(args) == 0 {
					ts.Fatalf("usage: planlab-exits STATUS ARGS...")
				}
				ts.Check(checkExitStatus(ts.Exec("planlab", args[1:]...), args[0]))
			},
		},
	})
}
