// Package distccd runs a real distcc worker on this machine, for the benchmark and for tests.
package distccd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"model-paddle/magefiles/internal/sys/run"
)

// PublicDir makes a temporary folder that a worker can read: started by root, distccd becomes another user.
func PublicDir() (dir string, remove func(), err error) {
	if dir, err = os.MkdirTemp("", "model-paddle-distccd"); err != nil {
		return "", nil, err
	}
	return dir, func() { os.RemoveAll(dir) }, os.Chmod(dir, 0o755)
}

// Start starts a worker that listens on 127.0.0.1 and runs nothing but the C++ compiler given and the clang++
// beside it. It returns the worker's entry for DISTCC_HOSTS. stop ends it, and may be called twice.
func Start(ctx context.Context, compiler string, jobs int) (host string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	dir, remove, err := PublicDir()
	if err != nil {
		return "", nil, err
	}
	allowed := filepath.Join(dir, "compilers")
	list := compiler + "\n" + filepath.Join(filepath.Dir(compiler), "clang++") + "\n"
	if err := os.WriteFile(allowed, []byte(list), 0o644); err != nil {
		remove()
		return "", nil, err
	}

	cmd := run.Command("distccd", "--daemon", "--no-detach", "--log-stderr", "--nice", "0", "--jobs", strconv.Itoa(jobs),
		"--listen", "127.0.0.1", "--allow", "127.0.0.1", "--port", strconv.Itoa(address.Port))
	cmd.Env = run.Environ().With("DISTCC_CMDLIST", allowed)
	running, cancel := context.WithCancelCause(ctx)
	var worker sync.WaitGroup
	worker.Go(func() { cancel(cmd.Run(running)) })
	stop = func() {
		cancel(nil)
		worker.Wait()
		remove()
	}
	for range 200 {
		select {
		case <-running.Done():
			stop()
			return "", nil, fmt.Errorf("distccd did not start: %w", context.Cause(running))
		case <-time.After(50 * time.Millisecond):
		}
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			connection.Close()
			return fmt.Sprintf("%s/%d", address, jobs), stop, nil
		}
	}
	stop()
	return "", nil, errors.New("distccd did not start listening")
}
