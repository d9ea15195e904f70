package subprocess

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// stderrBuffer retains the last bytes of the driver's standard error. A Go program's crash dump lists every goroutine, so the
// limit is far above the size of one stack.
type stderrBuffer struct {
	mutex sync.Mutex
	text  []byte
}

func (b *stderrBuffer) Write(p []byte) (int, error) {
	const maxBytes = 256 << 10
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.text = append(b.text, p...)
	b.text = b.text[max(len(b.text)-maxBytes, 0):]
	return len(p), nil
}

func (b *stderrBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return string(b.text)
}

var (
	// rustPanic matches the location and the message of a panic.
	rustPanic = regexp.MustCompile(`panicked at (\S+?:\d+):\d+:\n(.*)`)
	// goPanic matches the message of a panic or a fatal signal, and goFrame the function of a stack frame.
	goPanic = regexp.MustCompile(`(?m)^(?:panic: |fatal error: |SIG[A-Z]+: ).*`)
	goFrame = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t`)
	// failedAssertion matches the location and the message of assert in glibc.
	failedAssertion = regexp.MustCompile(`(\S+:\d+): .*(Assertion .* failed)`)
	// pythonFrame matches the file and the line of a traceback entry.
	pythonFrame = regexp.MustCompile(`(?m)^  File "(.*)", line (\d+)`)
)

// maxFrames is the number of stack frames that identify a crash.
const maxFrames = 3

// describeCrash returns the message of the crash that stderr reports, and its innermost frames if it has any.
func describeCrash(stderr string) (message string, frames []string) {
	// A panic that crosses a C boundary causes a second one, in the standard library.
	for _, match := range slices.Backward(rustPanic.FindAllStringSubmatch(stderr, -1)) {
		if !strings.Contains(match[1], "library/core/src/panicking.rs") {
			return match[2], match[1:2]
		}
	}
	if match := failedAssertion.FindStringSubmatch(stderr); match != nil {
		return match[2], match[1:2]
	}
	if span := goPanic.FindStringIndex(stderr); span != nil {
		_, stacks, _ := strings.Cut(stderr[span[1]:], "\ngoroutine ")
		firstStack, _, _ := strings.Cut(stacks, "\n\n")
		for _, match := range goFrame.FindAllStringSubmatch(firstStack, -1) {
			if name := match[1]; name != "panic" && !strings.HasPrefix(name, "runtime.") && len(frames) < maxFrames {
				frames = append(frames, name)
			}
		}
		return stderr[span[0]:span[1]], frames
	}
	for _, match := range slices.Backward(pythonFrame.FindAllStringSubmatch(stderr, -1)) {
		frames = append(frames, match[1]+":"+match[2])
	}
	text := strings.TrimSpace(stderr)
	return text[strings.LastIndex(text, "\n")+1:], frames[:min(len(frames), maxFrames)]
}
