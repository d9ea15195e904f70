//go:build unix

package main

import (
	"context"
	"os/exec"
	"testing"

	"github.com/planlab/planlab/plantest"
)

func TestCheckExitStatus(t *testing.T) {
	runShell := func(script string) error { return exec.Command("sh", "-c", script).Run() }
	plantest.AssertEqual(t, checkExitStatus(runShell("exit 0"), "0"), nil)
	plantest.AssertEqual(t, checkExitStatus(runShell("exit 3"), "3"), nil)
	plantest.AssertErrorContains(t, checkExitStatus(runShell("exit 3"), "0"), "exit status 3, expected 0")
	for _, expected := range []string{"0", "-1"} {
		plantest.AssertErrorContains(t, checkExitStatus(runShell("kill -9 $$"), expected), "killed")
		// testscript returns the context's error for a command that it killed at the deadline.
		plantest.AssertErrorContains(t, checkExitStatus(context.DeadlineExceeded, expected), "did not exit normally")
	}
}
