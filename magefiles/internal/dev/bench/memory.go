package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"model-paddle/magefiles/internal/sys/run"
)

// peakMemory runs a command, and gives the most bytes that it held itself. The figure that the kernel
// reports at its exit would be that of its largest compiler.
func peakMemory(ctx context.Context, cmd run.Cmd) (peak int64, err error) {
	owner := run.Owner(fmt.Sprint("bench ", os.Getpid()))
	done := make(chan error)
	go func() { done <- cmd.Run(owner.Adopt(ctx)) }()
	for pid := 0; ; {
		select {
		case err := <-done:
			if err == nil && peak == 0 {
				err = errors.New("the command ended before its memory could be read")
			}
			return peak, err
		case <-time.After(20 * time.Millisecond):
		}
		if pid == 0 {
			for _, process := range owner.Processes() {
				if process.Parent == os.Getpid() {
					pid = process.PID
				}
			}
		}
		if held, err := PeakResident(pid); err == nil {
			peak = max(peak, held)
		}
	}
}

// PeakResident is the most bytes that a running process has held.
func PeakResident(pid int) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}

// MemoryRow holds a peak in bytes against a limit in megabytes.
func MemoryRow(name string, peak int64, limit float64) Row {
	return Row{Name: name, Value: float64(peak) / 1e6, Unit: " MB", AtMost: true, Limit: limit}
}
