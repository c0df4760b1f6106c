package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"model-paddle/magefiles/internal/dev/wheelwriter"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/wheel"
)

// audit reads a wheel of ROCm's own largest libraries, whose GPU code is both plain and compressed.
// Its peer only unpacks the same wheel.
func (b *bench) audit(ctx context.Context) ([]Row, error) {
	b.UI.Step("Packing and auditing a 1 GB wheel")
	libraries, err := b.largeLibraries()
	if err != nil {
		return nil, err
	}
	path, err := wheelwriter.Wheel{Name: "rocm_libraries", Copies: libraries}.Write(b.scratch(""))
	defer os.Remove(path)
	if err != nil {
		return nil, err
	}
	var report wheel.Report
	rows, err := b.throughput(ctx, throughputJob{
		name: "audit of a 1 GB wheel", target: "audit", input: path, document: &report, seconds: 20, megabytes: 300,
		peerName: "python -m zipfile -t", peer: run.Command(b.python.Executable, "-m", "zipfile", "-t", path),
	})
	if err == nil && len(report.Libraries) != len(libraries) {
		err = fmt.Errorf("the audit read %d of %d libraries", len(report.Libraries), len(libraries))
	}
	return rows, err
}

// largeLibraries repeats three libraries until they are enough to deflate to a gigabyte.
func (b *bench) largeLibraries() (map[string]string, error) {
	const enough = 1_600_000_000
	copies := map[string]string{}
	for total := int64(0); total < enough; {
		before := total
		for _, name := range []string{"librccl.so", "librocsparse.so", "librocrand.so"} {
			library := b.rocm.LibraryFile(name)
			if info, err := os.Stat(library); err == nil && total < enough {
				copies[fmt.Sprintf("libs/%d/%s", len(copies), name)] = library
				total += info.Size()
			}
		}
		if total == before {
			return nil, fmt.Errorf("this ROCm has none of librccl, librocsparse and librocrand. Run %s",
				self.Command("detect"))
		}
	}
	return copies, nil
}

// throughputJob is a target that reads one large file, with its limits and a plain program that reads the same.
type throughputJob struct {
	name, target, input string
	document            any // receives the target's JSON
	seconds, megabytes  float64
	peerName            string
	peer                run.Cmd
}

func (b *bench) throughput(ctx context.Context, job throughputJob) ([]Row, error) {
	info, err := os.Stat(job.input)
	if err != nil {
		return nil, err
	}
	peer, err := medians(ctx, 1, job.peer)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	started, cpu := time.Now(), cpuSeconds()
	args := []string{job.target, job.input, "-json"}
	peak, err := peakMemory(ctx, run.Cmd{Name: b.self, Args: args, Dir: b.Settings.Root, Stdout: &out})
	took, cpu := time.Since(started).Seconds(), cpuSeconds()-cpu
	const withWarnings = 2
	if failure, ok := errors.AsType[*run.Error](err); err != nil && (!ok || failure.ExitCode != withWarnings) {
		return nil, err
	}
	detail := fmt.Sprintf("%s; %.1f CPU seconds; %.2fx the time of %s",
		humanize.Bytes(uint64(info.Size())), cpu, took/peer[0], job.peerName)
	return []Row{
		{Name: job.name, Value: took, Unit: " s", AtMost: true, Limit: job.seconds, Detail: detail},
		MemoryRow(job.name+", memory", peak, job.megabytes),
	}, json.Unmarshal(out.Bytes(), job.document)
}
