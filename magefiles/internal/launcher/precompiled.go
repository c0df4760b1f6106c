package launcher

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"model-paddle/magefiles/internal/store"
)

// precompiledHeader is the header that nearly every kernel file reads. It brings in the device contexts,
// ROCm's libraries and much of the standard library.
const precompiledHeader = "paddle/phi/core/kernel_registry.h"

// pass is one of the times that clang parses a file. HIP has one for the host and one for each GPU target.
type pass struct {
	flags []string // the job's, narrowed to this pass
	scope string   // the option that gives the next one to this pass alone; "" for C++
}

func passes(j job) []pass {
	if !j.HIP {
		return []pass{{flags: slices.Concat(j.Flags, []string{"-x", "c++-header", "-c"})}}
	}
	var common, targets []string
	for _, flag := range j.Flags {
		if target, ok := strings.CutPrefix(flag, "--offload-arch="); !ok {
			common = append(common, flag)
		} else if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	// The driver has no HIP header mode. With these options it runs one front end and keeps its output.
	emit := []string{"-S", "-emit-llvm", "-Xclang", "-emit-pch"}
	all := []pass{{slices.Concat(j.Flags, emit, []string{"--cuda-host-only"}), "-Xarch_host"}}
	for _, target := range targets {
		scope := "-Xarch_device"
		if len(targets) > 1 {
			scope = "-Xarch_" + target
		}
		all = append(all, pass{slices.Concat(common, emit, []string{"--cuda-device-only", "--offload-arch=" + target}), scope})
	}
	return all
}

// precompiledRecord lies beside a precompiled header, and says what it was made from.
type precompiledRecord struct {
	SchemaVersion int      `json:"schema_version"`
	Headers       []string `json:"headers"`
	Stamp         string   `json:"stamp"`
}

// stamp changes when any of the files does. It also gives the newest one's time.
func stamp(dir string, files []string) (string, time.Time) {
	var newest time.Time
	var facts []int64
	for _, file := range files {
		if info, err := os.Stat(within(dir, file)); err == nil {
			facts = append(facts, info.Size(), info.ModTime().UnixNano())
			if info.ModTime().After(newest) {
				newest = info.ModTime()
			}
		}
	}
	return store.Fingerprint(facts), newest
}

// precompiledFor returns the options that give a job its precompiled headers, and the files that those stand for.
func (p *plan) precompiledFor(ctx context.Context, j job) (flags, headers []string, ok bool) {
	if strings.HasSuffix(j.Source, ".c") || !suits(j, precompiledHeader, nil) {
		return nil, nil, false
	}
	all := passes(j)
	// The first round makes whatever no other job is making, so that jobs share the work rather than queue for it.
	for _, pass := range all {
		p.ensure(ctx, j, pass, false)
	}
	readBy := map[string]int{}
	for _, pass := range all {
		file, read := p.ensure(ctx, j, pass, true)
		if read == nil {
			return nil, nil, false
		}
		if pass.scope == "" {
			flags = append(flags, "-include-pch", file)
		} else {
			flags = append(flags, pass.scope, "-Wp,-include-pch,"+file)
		}
		headers = append(headers, read...)
		for _, header := range read {
			readBy[header]++
		}
	}
	covered := map[string]bool{}
	for header, count := range readBy {
		covered[filepath.Clean(within(j.Dir, header))] = count == len(all)
	}
	return flags, headers, suits(j, precompiledHeader, covered)
}

// ensure returns a pass's precompiled header and the files in it, making it if it is missing or stale.
// The list is nil if that failed, or if another job is at it and wait is false.
func (p *plan) ensure(ctx context.Context, j job, ps pass, wait bool) (file string, headers []string) {
	key := store.Fingerprint(j.Dir, j.Compiler, ps.flags, precompiledHeader)[:16]
	base := p.path("precompiled", key)
	file = base + ".pch"
	lock := flock.New(p.scratch(key + ".lock"))
	defer lock.Close()
	if wait {
		_ = lock.Lock() // the next line finds a failure
	}
	if locked, _ := lock.TryLock(); !locked {
		return file, nil
	}
	var record precompiledRecord
	if store.ReadJSON(base+".json", &record) == nil && store.Exists(file) {
		if now, _ := stamp(j.Dir, record.Headers); now == record.Stamp {
			return file, record.Headers
		}
	}
	// One failure is enough for this build. Trying for every file would double its parsing.
	failed := p.scratch(key + ".failed")
	if store.Exists(failed) {
		return file, nil
	}
	headers, err := p.precompile(ctx, j, ps, base)
	if err != nil {
		_ = os.WriteFile(failed, []byte(err.Error()), 0o644)
		fmt.Fprintf(os.Stderr, "%s: note: going on without precompiled headers for files like %s; the reason is in %s\n", plainName, j.Source, failed)
	}
	return file, headers
}

func (p *plan) precompile(ctx context.Context, j job, ps pass, base string) ([]string, error) {
	source := base + ".h"
	if j.HIP {
		source = base + ".cu"
	}
	if err := store.Write(source, fmt.Appendf(nil, "#include %q\n", precompiledHeader), 0o644); err != nil {
		return nil, err
	}
	started, list := time.Now(), j.Scratch+".precompiled"
	defer os.Remove(list)
	// Clang renames its output into place, so a compile that is reading the old file is not disturbed.
	err := child(j.Dir, slices.Concat([]string{j.Compiler}, ps.flags, p.PrefixMaps, listHeaders(list),
		[]string{"-fpch-instantiate-templates", source, "-o", base + ".pch"})...).Run(ctx)
	if err != nil {
		return nil, err
	}
	record := precompiledRecord{SchemaVersion: store.SchemaVersion}
	if record.Headers, err = takeHeaders(j.Dir, list); err != nil {
		return nil, err
	}
	var newest time.Time
	if record.Stamp, newest = stamp(j.Dir, record.Headers); newest.After(started) {
		return nil, fmt.Errorf("a header changed while %s was being precompiled", precompiledHeader)
	}
	return record.Headers, store.WriteJSON(base+".json", record)
}
