package verify

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// workspace is verify's folder in the cache, while one run holds it.
type workspace struct {
	dir     string
	scratch string // the probe and any venv; removed afterwards
	log     *os.File
	unlock  func()
}

func openWorkspace(ctx context.Context, cacheDir string, out *ui.Printer) (w workspace, err error) {
	w.dir = cache.Verify(cacheDir)
	// Two builds may end together, and neither should fail for it.
	w.unlock, err = cache.WaitLock(ctx, w.dir,
		func() { out.Info("Waiting for another verify, which is using %s.", w.dir) })
	if err != nil {
		return w, err
	}
	w.scratch = filepath.Join(w.dir, "scratch")
	w.log, err = os.Create(filepath.Join(w.dir, "verify.log"))
	// A run that was killed leaves its venv behind.
	if err = errors.Join(err, os.RemoveAll(w.scratch), os.CopyFS(w.scratch, probeSource)); err != nil {
		w.close()
	}
	return w, err
}

func (w workspace) close() {
	_ = errors.Join(os.RemoveAll(w.scratch), w.log.Close())
	w.unlock()
}

// destination is where the document goes: beside a wheel from the wheelhouse, and otherwise in dir.
// A wheelhouse entry's verdict backs a release, so a quick run writes it only for the entry's own wheel, and never
// over a verdict from the full table.
func destination(r Result, o Options, dir string) string {
	elsewhere := filepath.Join(dir, "verify-output.json")
	entry, err := wheelhouse.Open(filepath.Dir(o.Wheel))
	if err != nil || entry.Wheel() != o.Wheel {
		return elsewhere
	}
	var earlier Result
	_ = store.ReadJSON(entry.Verdict(), &earlier) // with none, there is nothing to protect
	if o.Quick && (r.WheelSHA256 != entry.SHA256 || earlier.WheelSHA256 == entry.SHA256 && earlier.FullTable) {
		return elsewhere
	}
	return entry.Verdict()
}
