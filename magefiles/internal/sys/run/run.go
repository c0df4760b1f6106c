// Package run is the one command runner. Arguments never pass through a shell, and a command takes its children
// with it. Only a daemon, which has a session of its own, outlasts a command that ends by itself.
package run

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// grace stays under the 5 seconds that Mage allows a target after Ctrl-C.
const grace = 2 * time.Second

// Cmd is one run of a program.
type Cmd struct {
	Name string // looked up on Env's PATH
	Args []string
	Dir  string
	Env  Env // the whole environment; nil means this process's

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Timeout        time.Duration
	// SameProcessGroup keeps the child in our process group, and so on this terminal. What it leaves running after an
	// ordinary exit is then in our session, and ends when the command that started us does.
	SameProcessGroup bool
	// KeepHelpers spares what the command leaves running after an ordinary exit.
	KeepHelpers bool
}

// Error is a command that started and did not succeed.
type Error struct {
	Name     string
	ExitCode int    // -1 after a signal
	Status   string // such as "exit status 1" or "signal: killed"
	TimedOut bool
	Stderr   string // the end of it
}

func (e *Error) Error() string {
	message := e.Name + ": " + e.Status
	if e.Stderr != "" {
		message += ": " + e.Stderr
	}
	return message
}

// Command describes a run with this process's environment and folder.
func Command(name string, args ...string) Cmd { return Cmd{Name: name, Args: args} }

// Output runs the command and returns its standard output, even on failure, without the final newline.
func (c Cmd) Output(ctx context.Context) (string, error) {
	var out bytes.Buffer
	c.Stdout = &out
	err := c.Run(ctx)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Run waits for the command. It returns ctx's error when interrupted, and an *Error when the program fails.
func (c Cmd) Run(ctx context.Context) error {
	env := c.Env
	if env == nil {
		env = Environ()
	}
	path, err := env.LookPath(c.Name)
	if err != nil {
		return err
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.Timeout > 0 {
		defer time.AfterFunc(c.Timeout, cancel).Stop()
	}

	// Ninja and others move their children to new process groups. An inherited variable finds them all.
	mark := "MODEL_PADDLE_CHILD_" + rand.Text()
	if owner, ok := ctx.Value(ownerKey{}).(Owner); ok {
		env = env.With(ownerVariable, string(owner))
	}
	cmd := exec.CommandContext(limited, path, c.Args...)
	cmd.Dir, cmd.Env, cmd.Stdin = c.Dir, env.With(mark, "1").List(), c.Stdin
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Stdout, c.Stderr, grace
	var stderr Tail
	if c.Stderr == nil {
		cmd.Stderr = &stderr
	}
	isolate(cmd, c.SameProcessGroup)

	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	err = cmd.Run()
	runtime.UnlockOSThread()
	outputIsHeld := errors.Is(err, exec.ErrWaitDelay) && !c.KeepHelpers // a daemon would have let go of it
	if limited.Err() != nil || cmd.ProcessState.ExitCode() < 0 || outputIsHeld {
		reap(mark, "1")
	}
	if cmd.Process != nil && !c.SameProcessGroup && !c.KeepHelpers {
		endSession(cmd.Process.Pid)
	}
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case cmd.ProcessState == nil:
		return err
	}
	failure := &Error{
		Name: filepath.Base(c.Name), ExitCode: cmd.ProcessState.ExitCode(), Status: cmd.ProcessState.String(),
		TimedOut: limited.Err() != nil, Stderr: strings.TrimSpace(string(stderr)),
	}
	if failure.TimedOut {
		failure.Status = fmt.Sprintf("no answer within %s", c.Timeout)
	}
	return failure
}

// Tail keeps the last bytes written to it.
type Tail []byte

func (t *Tail) Write(p []byte) (int, error) {
	const keep = 8 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
