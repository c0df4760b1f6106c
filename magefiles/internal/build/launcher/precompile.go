package launcher

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"model-paddle/magefiles/internal/sys/store"
)

// layerRecord lies beside a precompiled header, and says what it was made from.
type layerRecord struct {
	SchemaVersion int      `json:"schema_version"`
	Headers       []string `json:"headers"`
	Stamp         string   `json:"stamp"`
}

// stamp changes when any of the headers does, or the layer below. It also gives the newest one's time.
func stamp(dir string, headers []string, below layer) (string, time.Time) {
	var newest time.Time
	var facts []int64
	for _, file := range slices.Concat(headers, []string{below.file}) {
		if info, err := os.Stat(resolve(dir, file)); err == nil && !info.IsDir() {
			facts = append(facts, info.Size(), info.ModTime().UnixNano())
			if info.ModTime().After(newest) {
				newest = info.ModTime()
			}
		}
	}
	return store.Fingerprint(facts), newest
}

// ensureLayer returns a layer, making it if it is missing or stale. It returns the zero layer if that fails,
// or if another job is making it and wait is false.
func (cfg *launchConfig) ensureLayer(ctx context.Context, j job, ps pass, below layer, header string, wait bool) layer {
	key := store.Fingerprint(j.Dir, j.Compiler, ps.flags, header)[:16]
	base := cfg.path("precompiled", key)
	lock := flock.New(cfg.scratch(key + ".lock"))
	defer lock.Close()
	if wait {
		_ = lock.Lock() // if this fails, so does TryLock
	}
	if locked, _ := lock.TryLock(); !locked {
		return layer{}
	}
	var record layerRecord
	if store.ReadJSON(base+".json", &record) == nil && store.Exists(base+".pch") {
		if now, _ := stamp(j.Dir, record.Headers, below); now == record.Stamp {
			return layer{base + ".pch", record.Headers}
		}
	}
	// One failure is enough for this build. Trying for every file would double its parsing.
	failed := cfg.scratch(key + ".failed")
	if store.Exists(failed) {
		return layer{}
	}
	headers, err := cfg.precompile(ctx, j, ps, below, header, base)
	if err != nil {
		_ = os.WriteFile(failed, []byte(err.Error()), 0o644)
		fmt.Fprintf(os.Stderr, "%s: note: going on without precompiling %s; the reason is in %s\n",
			plainName, header, failed)
		return layer{}
	}
	return layer{base + ".pch", headers}
}

func (cfg *launchConfig) precompile(
	ctx context.Context, j job, ps pass, below layer, header, base string,
) ([]string, error) {
	source := base + ".h"
	if j.HIP {
		source = base + ".cu"
	}
	if err := store.Write(source, fmt.Appendf(nil, "#include %q\n", header), 0o644); err != nil {
		return nil, err
	}
	started, list := time.Now(), j.Scratch+".precompiled"
	defer os.Remove(list)
	argv := slices.Concat([]string{j.Compiler}, ps.flags, cfg.PrefixMaps, listHeaders(list))
	if below.file != "" {
		argv = append(argv, ps.use(below)...)
	}
	// Clang renames its output into place, so a compile that is reading the old file is not disturbed.
	argv = append(argv, "-fpch-instantiate-templates", source, "-o", base+".pch")
	if err := child(j.Dir, argv...).Run(ctx); err != nil {
		return nil, err
	}
	headers, err := takeHeaders(j.Dir, list)
	if err != nil {
		return nil, err
	}
	headers = append(headers, below.headers...)
	slices.Sort(headers)
	record := layerRecord{SchemaVersion: store.SchemaVersion, Headers: slices.Compact(headers)}
	var newest time.Time
	record.Stamp, newest = stamp(j.Dir, record.Headers, below)
	if newest.After(started) {
		return nil, fmt.Errorf("a header changed while %s was being precompiled", header)
	}
	return record.Headers, store.WriteJSON(base+".json", record)
}
