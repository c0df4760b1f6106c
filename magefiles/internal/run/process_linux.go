package run

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// isolate gives the child a session of its own: a prompt then fails at once instead of stopping it for good.
func isolate(cmd *exec.Cmd, interactive bool) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !interactive, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error {
		if interactive {
			return cmd.Process.Signal(syscall.SIGTERM)
		}
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
}

// Reap kills every other process that was started with key=value in its environment, and waits for them to go.
func Reap(key, value string) {
	mark := []byte("\x00" + key + "=" + value + "\x00")
	for range 50 {
		found := false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || pid == os.Getpid() {
				continue
			}
			environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
			if bytes.Contains(append([]byte{0}, environ...), mark) && syscall.Kill(pid, syscall.SIGKILL) == nil {
				found = true
			}
		}
		if !found {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// RaiseOpenFiles lifts the soft limit on open files to the hard one, for children too.
// Go raises it for itself alone, and hands children the old value unless it is set explicitly.
func RaiseOpenFiles() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	// Some programs close every possible descriptor when they start one, so a billion is too many.
	limit.Cur = min(limit.Max, 1<<16)
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
}
