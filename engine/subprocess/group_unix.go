//go:build unix

package subprocess

import (
	"os/exec"
	"syscall"
)

func getShellArgs() []string { return []string{"sh", "-c"} }

// setProcessGroup puts process in a new process group, so that it does not receive the terminal's SIGINT before planlab has cleaned up.
func setProcessGroup(process *exec.Cmd) { process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killProcessGroup(process *exec.Cmd) {
	_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) // the group may have exited
}
