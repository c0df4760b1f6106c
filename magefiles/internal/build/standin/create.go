package standin

import (
	"context"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/cache"
)

// createIfMissing runs create unless present, one process at a time. create builds in a scratch folder and renames
// its results into dir, so a killed run leaves nothing that looks finished.
func createIfMissing(ctx context.Context, dir string, present func() bool, create func(scratch string) error) error {
	if present() {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	unlock, err := cache.WaitLockPart(ctx, filepath.Join(dir, ".standin"))
	if err != nil {
		return err
	}
	defer unlock()
	if present() {
		return nil
	}
	scratch := filepath.Join(dir, ".standin-scratch")
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return create(scratch)
}
