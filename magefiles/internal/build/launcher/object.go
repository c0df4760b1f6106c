package launcher

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"model-paddle/magefiles/internal/sys/run"
)

// mallocTuning is for clang, which makes and frees millions of small nodes all over a large heap: use huge pages, keep
// freed nodes at hand, and grow 16 MB at a time. A system that lacks one of these ignores it.
// Raising glibc.malloc.tcache_max as well makes clang about 50% slower.
const mallocTuning = "glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=65535:glibc.malloc.top_pad=16777216"

// makeObject makes the job's object and depfile by the fastest way that works, and says which that was.
// It prints no error, since the original command comes after it. A kill ends the search, because a slower way
// needs no less memory, and the build must hear of it to run fewer jobs.
func (cfg *launchConfig) makeObject(ctx context.Context, j job) (string, error) {
	if j.Half != whole {
		return cfg.compileHere(ctx, j, new(slot)) // the whole file's job has set all else up
	}
	// The user's own choices come later, so they win.
	os.Setenv("GLIBC_TUNABLES", strings.TrimSuffix(mallocTuning+":"+os.Getenv("GLIBC_TUNABLES"), ":"))
	if cfg.Distcc != nil {
		var localJob *flock.Flock
		if cfg.Distcc.Local {
			localJob = cfg.lockOneOf("local-job", 0)
		}
		if localJob != nil {
			defer localJob.Close()
		} else if cfg.compileRemotely(ctx, j) == nil {
			return fromWorker, nil
		}
	}
	if j.HIP {
		if how, err := cfg.compileInHalves(ctx, j); err == nil || wasKilled(err) {
			return how, err
		}
	}
	return cfg.compileHere(ctx, j, new(slot))
}

// compileHere runs the compiler on this machine, with precompiled headers if they serve.
// It takes the slot unless that is held already, and releases it.
func (cfg *launchConfig) compileHere(ctx context.Context, j job, s *slot) (string, error) {
	s.take(ctx, cfg)
	defer s.release()
	defer os.Remove(j.headerList())
	if j.Precompiled {
		if flags, headers := cfg.precompiledFor(ctx, j, s); flags != nil {
			switch err := tryRun(ctx, cfg.localCommand(j, flags...)); {
			case wasKilled(err):
				return "", err
			case err == nil && j.writeDepfile(headers) == nil:
				return fromPrecompiled, nil
			}
		}
	}
	if err := tryRun(ctx, cfg.localCommand(j)); err != nil {
		return "", err
	}
	return fromCompiler, j.writeDepfile(nil)
}

func (j job) headerList() string { return j.Scratch + ".headers" }

// localCommand is the command that compiles the job on this machine.
func (cfg *launchConfig) localCommand(j job, extra ...string) run.Cmd {
	argv := j.argv(slices.Concat(extra, cfg.PrefixMaps, listHeaders(j.headerList()), []string{"-o", j.Object, "-c"})...)
	if cfg.Ccache != nil {
		argv = slices.Concat(cfg.Ccache.Prefix, argv)
	}
	return child(j.Dir, argv...)
}

// writeDepfile lists the source, the headers that every pass read, and those in more.
func (j job) writeDepfile(more []string) error {
	headers, err := takeHeaders(j.Dir, j.headerList(), more)
	if err != nil {
		return err
	}
	files := slices.Insert(headers, 0, j.Source)
	return os.WriteFile(j.depfile(), formatDepfile("object", files), 0o644)
}

// tryRun runs an attempt that has a fallback.
// Its warnings show only if it works: its errors would mislead a diagnosis.
func tryRun(ctx context.Context, cmd run.Cmd) error {
	var messages bytes.Buffer
	err := runKeepingTail(ctx, cmd, &messages)
	if err == nil {
		os.Stderr.Write(messages.Bytes())
	}
	return err
}
