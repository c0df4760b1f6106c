package launcher

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"model-paddle/magefiles/internal/sys/store"
)

// layer is a header that one pass could have precompiled, on top of any layer below. The zero value is no header at
// all. The preprocessor alone describes it, in a tenth of the time that precompiling takes. So a layer is precompiled
// only once a file has proved fit for it.
type layer struct {
	layerRecord
	header string
	below  *layer
	key    string          // names its files
	paths  map[string]bool // Files, by their clean absolute paths
}

// layerRecord is what the preprocessor found in a layer.
type layerRecord struct {
	SchemaVersion int `json:"schema_version"`
	// Files names, as the compiler does, every file in it and in the layers below, and says if it has `#pragma once`.
	Files   map[string]bool `json:"files"`
	Changed []string        `json:"changed"` // in order, the macros that it defines, or defines anew, or removes
	Meaning string          `json:"meaning"`
	Stamp   string          `json:"stamp"`
}

// version names what is made from a layer, so that a thing made from older headers is never taken for it.
func (l layer) version() string { return l.key + "-" + l.Stamp[:16] }

func (l layer) holds(path string) bool {
	_, found := l.paths[path]
	return found
}

// findFiles fills in the paths, and stamps them.
func (l *layer) findFiles(dir string) (string, time.Time) {
	l.paths = make(map[string]bool, len(l.Files))
	for name, once := range l.Files {
		l.paths[filepath.Clean(resolve(dir, name))] = once
	}
	return stamp(slices.Sorted(maps.Keys(l.paths)))
}

func (l layer) changes(macro string) bool {
	_, found := slices.BinarySearch(l.Changed, macro)
	return found
}

func (l layer) directive() string { return fmt.Sprintf("#include %q", l.header) }

// text is what the layer stands for, with those below it.
func (l layer) text() string {
	if l.header == "" {
		return ""
	}
	return l.below.text() + l.directive() + "\n"
}

// stamp changes when any of the files does. It also gives the newest one's time.
func stamp(files []string) (string, time.Time) {
	var newest time.Time
	var facts []int64
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			facts = append(facts, info.Size(), info.ModTime().UnixNano())
			if info.ModTime().After(newest) {
				newest = info.ModTime()
			}
		}
	}
	return store.Fingerprint(facts), newest
}

// layerOn describes a header on top of a layer, from its record unless that is missing or stale.
func (cfg *launchConfig) layerOn(ctx context.Context, j job, ps pass, below layer, header string) (layer, bool) {
	l := layer{header: header, below: &below, key: store.Fingerprint(j.Dir, j.Compiler, ps.flags, header)[:16]}
	recordFile := cfg.path(layersFolder, l.key+".json")
	if store.ReadJSON(recordFile, &l.layerRecord) == nil {
		if now, _ := l.findFiles(j.Dir); now == l.Stamp {
			return l, true
		}
	}
	ok := cfg.attempt(l, func() error {
		if err := cfg.describe(ctx, j, ps, &l); err != nil {
			return err
		}
		return store.WriteJSON(recordFile, l.layerRecord)
	})
	return l, ok
}

// describe fills in a layer's record.
func (cfg *launchConfig) describe(ctx context.Context, j job, ps pass, l *layer) error {
	started, list := time.Now(), j.Scratch+".layer"
	defer os.Remove(list)
	m, err := cfg.meaningOf(ctx, j, ps, *l.below, []string{l.directive()}, listHeaders(list)...)
	if err != nil {
		return err
	}
	if m.leftOpen != "" { // it would reach the declarations that a file has before this header
		return fmt.Errorf("%s leaves a brace or a pragma open: %s", l.header, m.leftOpen)
	}
	headers, err := takeHeaders(j.Dir, list, nil)
	if err != nil {
		return err
	}
	files := map[string]bool{}
	maps.Copy(files, l.below.Files)
	for _, header := range headers {
		if _, isKnown := files[header]; !isKnown && !strings.HasSuffix(header, macrosSuffix) {
			files[header] = isReadOnce(resolve(j.Dir, header))
		}
	}
	l.layerRecord = layerRecord{SchemaVersion: store.SchemaVersion, Files: files, Meaning: m.digest, Changed: m.changed}
	var newest time.Time
	if l.Stamp, newest = l.findFiles(j.Dir); newest.After(started) {
		return fmt.Errorf("a header changed while %s was being read", l.header)
	}
	return nil
}
