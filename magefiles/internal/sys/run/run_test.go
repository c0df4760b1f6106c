package run

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestArgumentsStayText(t *testing.T) {
	const text = "$ORIGIN `id` é; \"x\""
	if got, err := Command("printf", "%s", text).Output(t.Context()); got != text || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFailures(t *testing.T) {
	failure, ok := errors.AsType[*Error](Command("sh", "-c", "echo why >&2; exit 3").Run(t.Context()))
	if !ok || failure.ExitCode != 3 || failure.Stderr != "why" || failure.TimedOut {
		t.Errorf("got %+v", failure)
	}
	failure, ok = errors.AsType[*Error](Cmd{Name: "sleep", Args: []string{"60"}, Timeout: 50 * time.Millisecond}.Run(t.Context()))
	if !ok || !failure.TimedOut {
		t.Errorf("got %+v", failure)
	}
	if err := (Cmd{Name: "sh", Env: Env{"PATH": t.TempDir()}}).Run(t.Context()); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("the child's PATH was not the one searched: %v", err)
	}
}

func TestCancelEndsEveryDescendant(t *testing.T) {
	owner := Owner(t.TempDir())
	ctx, cancel := context.WithCancel(owner.Adopt(t.Context()))
	result := make(chan error)
	go func() { result <- Command("sh", "-c", `trap "" TERM; setsid sleep 60 & sleep 60`).Run(ctx) }()
	for len(owner.Processes()) < 2 {
		time.Sleep(10 * time.Millisecond)
	}
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if left := owner.Processes(); len(left) > 0 {
		t.Errorf("still running: %v", left)
	}
}

func TestChildrenGetTheRaisedFileLimit(t *testing.T) {
	if err := RaiseOpenFiles(); err != nil {
		t.Fatal(err)
	}
	out, _ := Command("sh", "-c", "ulimit -Sn; ulimit -Hn").Output(t.Context())
	if soft, hard, _ := strings.Cut(out, "\n"); soft != hard && soft != "65536" {
		t.Errorf("soft %s, hard %s", soft, hard)
	}
}

func TestPrependIsRepeatable(t *testing.T) {
	env := Env{"P": "b::a"}
	if got := env.Prepend("P", "a", "").Prepend("P", "a")["P"]; got != "a:b" || env["P"] != "b::a" {
		t.Errorf("got %q, and the original is %q", got, env["P"])
	}
}

func TestAnOrdinaryExitLeavesOnlyDaemonsAndHelpers(t *testing.T) {
	for _, c := range []struct {
		script string
		keep   bool
		left   int
	}{
		{"sleep 60 &", false, 0},
		{"set -m; sleep 60 & exit 1", false, 0}, // in a process group of its own, as under Ninja
		{"setsid --wait bash -c 'sleep 60 &'", false, 1},
		{"sleep 60 &", true, 1},
	} {
		owner := Owner(t.TempDir())
		cmd := Cmd{Name: "bash", Args: []string{"-c", "exec >/dev/null 2>&1; " + c.script}, KeepHelpers: c.keep}
		_ = cmd.Run(owner.Adopt(t.Context()))
		// A process shows no environment while it starts another program.
		time.Sleep(100 * time.Millisecond)
		for tries := 0; len(owner.Processes()) < c.left && tries < 100; tries++ {
			time.Sleep(50 * time.Millisecond)
		}
		if left := owner.Processes(); len(left) != c.left {
			t.Errorf("%+v left %v", c, left)
		}
		owner.Reap()
	}
}
