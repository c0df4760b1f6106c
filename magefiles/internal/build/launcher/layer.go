package launcher

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	key    string // names its files
}

// layerRecord is what the preprocessor found in a layer. Its lists are sorted.
type layerRecord struct {
	SchemaVersion int      `json:"schema_version"`
	Headers       []string `json:"headers"` // every file in it and in the layers below, as the compiler names them
	Paths         []string `json:"paths"`   // the same files, by their clean absolute paths
	Changed       []string `json:"changed"` // the macros that it defines, or defines anew, or removes
	Meaning       string   `json:"meaning"`
	Stamp         string   `json:"stamp"`
}

func (l layer) holds(path string) bool {
	_, found := slices.BinarySearch(l.Paths, path)
	return found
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
		if now, _ := stamp(l.Paths); now == l.Stamp {
			return l, true
		}
	}
	ok := cfg.attempt(l, func() (err error) {
		if l.layerRecord, err = cfg.describe(ctx, j, ps, l); err != nil {
			return err
		}
		return store.WriteJSON(recordFile, l.layerRecord)
	})
	return l, ok
}

func (cfg *launchConfig) describe(ctx context.Context, j job, ps pass, l layer) (layerRecord, error) {
	started, list := time.Now(), j.Scratch+".layer"
	defer os.Remove(list)
	m, err := cfg.meaningOf(ctx, j, ps, *l.below, []string{l.directive()}, listHeaders(list)...)
	if err != nil {
		return layerRecord{}, err
	}
	if m.leftOpen != "" { // it would reach the declarations that a file has before this header
		return layerRecord{}, fmt.Errorf("%s leaves a brace or a pragma open: %s", l.header, m.leftOpen)
	}
	record := layerRecord{SchemaVersion: store.SchemaVersion, Meaning: m.digest, Changed: m.changed}
	if record.Headers, err = takeHeaders(j.Dir, list, nil); err != nil {
		return record, err
	}
	for _, header := range record.Headers {
		record.Paths = append(record.Paths, filepath.Clean(resolve(j.Dir, header)))
	}
	slices.Sort(record.Paths)
	var newest time.Time
	if record.Stamp, newest = stamp(record.Paths); newest.After(started) {
		return record, fmt.Errorf("a header changed while %s was being read", l.header)
	}
	return record, nil
}
