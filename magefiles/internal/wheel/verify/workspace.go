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
	w.unlock, err = cache.WaitLock(ctx, w.dir, func() { out.Info("Waiting for another verify, which is using %s.", w.dir) })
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

// destination is where the document goes. A wheelhouse entry's verdict backs a release, so a run on an installed
// Paddle, or a quick one, may only write it for the entry's own wheel, and never over a fuller verdict.
func (s *session) destination() string {
	elsewhere := filepath.Join(s.dir, "verify-output.json")
	wanted := s.Output
	if entry, err := wheelhouse.Open(filepath.Dir(s.Wheel)); wanted == "" && err == nil && entry.Wheel() == s.Wheel {
		wanted = entry.Verdict()
	}
	if wanted == "" {
		return elsewhere
	}
	entry, err := wheelhouse.Open(filepath.Dir(wanted))
	if err != nil || entry.Verdict() != filepath.Clean(wanted) || s.Wheel == entry.Wheel() && !s.Quick {
		return wanted
	}
	var earlier Result
	_ = store.ReadJSON(wanted, &earlier) // with none, there is nothing to protect
	if s.result.WheelSHA256 != entry.SHA256 || earlier.WheelSHA256 == entry.SHA256 && earlier.FullTable && !s.result.FullTable {
		return elsewhere
	}
	return wanted
}
