package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// layersFolder holds each layer's record, and its precompiled header if a file has needed that.
const layersFolder = "precompiled"

func (cfg *launchConfig) pchFile(l layer) string { return cfg.path(layersFolder, l.version()+".pch") }

// startPrecompiling makes those of the passes' layers that no other job is making. A job does that before it waits for
// any, so that jobs share the work.
func (cfg *launchConfig) startPrecompiling(ctx context.Context, j job, layers []layer) {
	for i, ps := range passes(j) {
		cfg.precompileOnce(ctx, j, ps, layers[i], func(*flock.Flock) bool { return false })
	}
}

// finishPrecompiling reports whether each pass's layer is precompiled. It gives up its slot while it waits for a job
// that is making one.
func (cfg *launchConfig) finishPrecompiling(ctx context.Context, j job, layers []layer, s *slot) bool {
	wait := func(lock *flock.Flock) bool {
		s.release()
		defer s.take(ctx, cfg)
		return lock.Lock() == nil
	}
	cfg.startPrecompiling(ctx, j, layers)
	for i, ps := range passes(j) {
		if !cfg.precompileOnce(ctx, j, ps, layers[i], wait) {
			return false
		}
	}
	return true
}

// precompileOnce reports whether a layer is precompiled, with those below it. If another job holds the layer's lock,
// whenBusy says whether this one has since got it.
func (cfg *launchConfig) precompileOnce(
	ctx context.Context, j job, ps pass, l layer, whenBusy func(*flock.Flock) bool,
) bool {
	if l.header == "" || store.Exists(cfg.pchFile(l)) {
		return true
	}
	if !cfg.precompileOnce(ctx, j, ps, *l.below, whenBusy) {
		return false
	}
	lock := flock.New(cfg.scratch(l.key + ".lock"))
	defer lock.Close()
	if isLocked, _ := lock.TryLock(); !isLocked && !whenBusy(lock) {
		return false
	}
	return store.Exists(cfg.pchFile(l)) || // another job has made it meanwhile
		cfg.attempt(l, func() error { return cfg.precompile(ctx, j, ps, l) })
}

// precompile makes a layer's precompiled header. The caller holds its lock.
func (cfg *launchConfig) precompile(ctx context.Context, j job, ps pass, l layer) error {
	files, _ := os.ReadDir(cfg.path(layersFolder))
	for _, file := range files {
		if strings.HasPrefix(file.Name(), l.key) && strings.HasSuffix(file.Name(), ".pch") { // made from older headers
			os.Remove(cfg.path(layersFolder, file.Name()))
		}
	}
	source := cfg.path(layersFolder, l.key+j.headerExtension())
	if err := store.Write(source, []byte(l.text()), 0o644); err != nil {
		return err
	}
	// -fpch-instantiate-templates would save more, but templates would then miss the overloads that a file declares
	// later, and clang would emit them in another order, which changes some host code.
	argv := slices.Concat([]string{j.Compiler}, ps.flags, ps.emit, cfg.PrefixMaps)
	if l.below.header != "" {
		argv = append(argv, ps.use(cfg.pchFile(*l.below))...)
	}
	// Clang renames its output into place, so no other job sees half of it.
	return child(j.Dir, append(argv, source, "-o", cfg.pchFile(l))...).Run(ctx)
}

// attempt reports whether a step in making a layer works.
// One failure is enough for this build, since trying for every file would double its parsing.
func (cfg *launchConfig) attempt(l layer, step func() error) bool {
	failed := cfg.scratch(l.key + ".failed")
	if store.Exists(failed) {
		return false
	}
	err := step()
	// A kill, or a header that is not generated yet, will pass. The next file tries again.
	failure, ran := errors.AsType[*run.Error](err)
	willPass := wasKilled(err) || ran && strings.Contains(failure.Stderr, "file not found")
	if err != nil && !willPass {
		_ = os.WriteFile(failed, []byte(err.Error()), 0o644)
		fmt.Fprintf(os.Stderr, "%s: note: going on without precompiling %s; the reason is in %s\n",
			plainName, l.header, failed)
	}
	return err == nil
}

// headerExtension makes the driver take a file of ours for the job's language.
func (j job) headerExtension() string {
	if j.HIP {
		return ".cu"
	}
	return ".h"
}
