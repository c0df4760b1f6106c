package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"model-paddle/magefiles/internal/run"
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
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kib int64
		if _, err := fmt.Sscan(line, &kib); err == nil {
			peak = max(peak, kib<<10)
		}
	}
}

func (b *bench) release(ctx context.Context) ([]Row, error) {
	b.UI.Step("Releasing a 1.5 GB wheel to a loopback server")
	if err := os.MkdirAll(b.scratch(""), 0o755); err != nil {
		return nil, err
	}
	upload, err := ReleaseUpload(ctx, b.scratch(""), 1_500_000_000)
	if err != nil {
		return nil, err
	}
	return []Row{{
		Name: "release of a 1.5 GB wheel, memory", Value: float64(upload.PeakBytes) / 1e6, Unit: " MB", AtMost: true, Limit: 100,
		Detail: fmt.Sprintf("%.1f s, the server's memory included", upload.Seconds),
	}}, nil
}
