package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"model-paddle/magefiles/internal/dev/fakes/githubtest"
	"model-paddle/magefiles/internal/dev/fakes/releasetest"
	"model-paddle/magefiles/internal/release"
	"model-paddle/magefiles/internal/sys/ui"
)

// release publishes a large wheel to a loopback server: its audit, its scan for secrets and its upload.
// Both ends run in this process.
func (b *bench) release(ctx context.Context) ([]Row, error) {
	const size = 1_500_000_000
	b.UI.Step("Releasing a 1.5 GB wheel to a loopback server")
	dir, err := os.MkdirTemp(b.scratch(""), "release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	settings, err := releasetest.Checkout(ctx, dir)
	if err != nil {
		return nil, err
	}
	padding := filepath.Join(dir, "padding")
	if err := errors.Join(os.WriteFile(padding, nil, 0o644), os.Truncate(padding, size)); err != nil {
		return nil, err
	}
	large := releasetest.Wheel("gfx1151")
	large.Stored, large.Copies = true, map[string]string{"paddle/libs/padding": padding}
	entry, err := releasetest.Build(ctx, settings, "large", large)
	if err != nil {
		return nil, err
	}
	server := githubtest.Start()
	defer server.Close()
	server.Discard = true
	quiet := &ui.Printer{W: io.Discard}

	debug.FreeOSMemory()
	const resetPeak = "5"
	if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
		return nil, fmt.Errorf("this kernel cannot measure peak memory: %w", err)
	}
	start := time.Now()
	if err := release.Run(ctx, release.Options{Settings: settings, GitHub: server.Options(githubtest.Token, quiet), UI: quiet}); err != nil {
		return nil, err
	}
	took := time.Since(start).Seconds()
	if sent := server.Releases()[0].Asset(entry.File).Size; sent < size {
		return nil, fmt.Errorf("the server got %d bytes of a wheel of over %d", sent, int64(size))
	}
	peak, err := peakResident(os.Getpid())
	if err != nil {
		return nil, err
	}
	return []Row{{
		Name: "release of a 1.5 GB wheel, memory", Value: float64(peak) / 1e6, Unit: " MB", AtMost: true, Limit: 100,
		Detail: fmt.Sprintf("%.1f s, the server's memory included", took),
	}}, nil
}
