package hook

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestPythonTests(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	if output, err := exec.Command("python3", "-B", "-m", "unittest", "planlab_hook_test").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestConstantsMatchSource(t *testing.T) {
	for _, line := range []string{fmt.Sprintf("PROTOCOL_VERSION = %d\n", ProtocolVersion), fmt.Sprintf("SOCKET_VARIABLE = %q\n", SocketVariable)} {
		if !strings.Contains(Source, line) {
			t.Errorf("Source lacks the line %q", line)
		}
	}
}
