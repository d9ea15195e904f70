package subprocess

import (
	"fmt"
	"testing"
)

func TestDescribeCrash(t *testing.T) {
	for stderr, expected := range map[string]string{
		"thread 'main' panicked at core/setop.rs:10:1:\nno cursor\nnote: run with `RUST_BACKTRACE=1`\n" +
			"thread 'main' panicked at library/core/src/panicking.rs:2:5:\npanic in a function that cannot unwind\n": "no cursor [core/setop.rs:10]",
		"started\npanic: index out of range [3]\n\ngoroutine 1 [running]:\npanic({0x1, 0x2})\n\tpanic.go:1\nruntime.goPanicIndex(0x3)\n\tpanic.go:2\n" +
			"db/plan.(*Join).Next(0xc0, {0x1})\n\tjoin.go:7\nmain.main()\n\tmain.go:3\n\ngoroutine 2 [idle]:\nother.Run()\n\trun.go:1\ngs 0x0\n": "panic: index out of range [3] [db/plan.(*Join).Next main.main]",
		"sqlite3: where.c:412: whereLoopAdd: Assertion `n>0' failed.\n":                                                                     "Assertion `n>0' failed [where.c:412]",
		"Traceback (most recent call last):\n  File \"a.py\", line 9, in <module>\n    f()\n  File \"b.py\", line 2, in f\nKeyError: 'k'\n": "KeyError: 'k' [b.py:2 a.py:9]",
		"warning\nkilled\n": "killed []",
		"":                  " []",
	} {
		message, frames := describeCrash(stderr)
		if actual := fmt.Sprint(message, " ", frames); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
