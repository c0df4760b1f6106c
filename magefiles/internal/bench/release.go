package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"model-paddle/magefiles/internal/github/githubtest"
	"model-paddle/magefiles/internal/release"
	"model-paddle/magefiles/internal/release/releasetest"
	"model-paddle/magefiles/internal/ui"
)

// Upload is the cost of releasing a large wheel: its audit, its scan for secrets and its upload.
type Upload struct {
	Bytes   int64   `json:"bytes"`
	Seconds float64 `json:"seconds"`
	// PeakBytes is this process's peak resident memory meanwhile. It includes the loopback server's.
	PeakBytes int64 `json:"peak_bytes"`
}

// ReleaseUpload publishes a wheel of at least size bytes to a loopback server, with its files below dir.
func ReleaseUpload(ctx context.Context, dir string, size int64) (Upload, error) {
	dir, err := os.MkdirTemp(dir, "release")
	if err != nil {
		return Upload{}, err
	}
	defer os.RemoveAll(dir)
	settings, err := releasetest.Checkout(ctx, dir)
	if err != nil {
		return Upload{}, err
	}
	padding := filepath.Join(dir, "padding")
	if err := errors.Join(os.WriteFile(padding, nil, 0o644), os.Truncate(padding, size)); err != nil {
		return Upload{}, err
	}
	large := releasetest.Wheel("gfx1151")
	large.Stored, large.Copies = true, map[string]string{"paddle/libs/padding": padding}
	entry, err := releasetest.Build(ctx, settings, "large", large)
	if err != nil {
		return Upload{}, err
	}
	server := githubtest.Start()
	defer server.Close()
	server.Discard = true
	quiet := &ui.Printer{W: io.Discard}

	debug.FreeOSMemory()
	const resetPeak = "5"
	if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
		return Upload{}, fmt.Errorf("this kernel cannot measure peak memory: %w", err)
	}
	start := time.Now()
	if err := release.Run(ctx, release.Options{Settings: settings, GitHub: server.Options(githubtest.Token, quiet), UI: quiet}); err != nil {
		return Upload{}, err
	}
	upload := Upload{Bytes: server.Releases()[0].Asset(entry.File).Size, Seconds: time.Since(start).Seconds()}
	upload.PeakBytes, err = peakResident()
	return upload, err
}

func peakResident() (int64, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}
