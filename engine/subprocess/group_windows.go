package subprocess

import (
	"os/exec"
	"strconv"
	"syscall"
)

func getShellArgs() []string { return []string{"cmd", "/C"} }

// setProcessGroup puts process in a new process group, so that it does not receive the console's Ctrl-C before planlab has cleaned up.
func setProcessGroup(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killProcessGroup(process *exec.Cmd) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(process.Process.Pid)).Run() // the process may have exited
}
