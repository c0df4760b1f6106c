package run

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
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

// marked lists every other process that was started with key=value in its environment.
func marked(key, value string) []Process {
	mark := []byte("\x00" + key + "=" + value + "\x00")
	var found []Process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		read := func(name string) []byte {
			data, _ := os.ReadFile("/proc/" + entry.Name() + "/" + name)
			return data
		}
		if !bytes.Contains(append([]byte{0}, read("environ")...), mark) {
			continue
		}
		process := Process{PID: pid, Command: strings.ReplaceAll(string(read("cmdline")), "\x00", " ")}
		for line := range strings.Lines(string(read("status"))) {
			switch field := strings.Fields(line + " 0"); field[0] {
			case "Name:":
				process.Name = field[1]
			case "PPid:":
				process.Parent, _ = strconv.Atoi(field[1])
			case "VmRSS:":
				kib, _ := strconv.ParseInt(field[1], 10, 64)
				process.Memory = kib << 10
			}
		}
		found = append(found, process)
	}
	return found
}

// inSession lists the living members of a session. It reads no file of any other process, and so is cheap enough to
// follow every command.
func inSession(session int) []Process {
	var found []Process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if id, err := unix.Getsid(pid); err != nil || id != session {
			continue
		}
		// In a container with no init, the dead stay listed for good.
		status, err := os.ReadFile("/proc/" + entry.Name() + "/status")
		if err == nil && !bytes.Contains(status, []byte("\nState:\tZ")) {
			found = append(found, Process{PID: pid})
		}
	}
	return found
}

func reap(key, value string) { killAll(func() []Process { return marked(key, value) }) }

func endSession(session int) { killAll(func() []Process { return inSession(session) }) }

// killAll looks again after each round, since one process may have been starting another.
func killAll(find func() []Process) {
	for range 50 {
		processes := find()
		if len(processes) == 0 {
			return
		}
		for _, process := range processes {
			_ = syscall.Kill(process.PID, syscall.SIGKILL)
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
