// Releasebench takes the benchmark's release measure, and prints its rows as JSON. It is a program of its own because
// it needs a fake GitHub and a made-up verdict, which the tool must not contain.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"model-paddle/magefiles/internal/dev/bench"
	"model-paddle/magefiles/internal/dev/fakes/githubtest"
	"model-paddle/magefiles/internal/dev/fakes/releasetest"
	"model-paddle/magefiles/internal/release"
	"model-paddle/magefiles/internal/sys/ui"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: releasebench EMPTY_FOLDER")
	}
	rows, err := measure(context.Background(), os.Args[1])
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(rows)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// measure publishes a large wheel to a loopback server: its audit, its scan for secrets and its upload.
// Both ends run in this process.
func measure(ctx context.Context, dir string) ([]bench.Row, error) {
	const size = 1_500_000_000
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
	options := release.Options{Settings: settings, GitHub: server.Options(githubtest.Token, quiet), UI: quiet}
	if err := release.Run(ctx, options); err != nil {
		return nil, err
	}
	took := time.Since(start).Seconds()
	if sent := server.Releases()[0].Asset(entry.File).Size; sent < size {
		return nil, fmt.Errorf("the server got %d bytes of a wheel of over %d", sent, int64(size))
	}
	peak, err := bench.PeakResident(os.Getpid())
	row := bench.MemoryRow("release of a 1.5 GB wheel, memory", peak, 100)
	row.Detail = fmt.Sprintf("%.1f s, the server's memory included", took)
	return []bench.Row{row}, err
}
