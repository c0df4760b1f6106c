package standin

import (
	"context"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/cache"
)

// once runs work unless done, one process at a time. work builds in a scratch folder and renames its results
// into dir, so a killed run leaves nothing that looks finished.
func once(ctx context.Context, dir string, done func() bool, work func(scratch string) error) error {
	if done() {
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
	if done() {
		return nil
	}
	scratch := filepath.Join(dir, ".standin-scratch")
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return work(scratch)
}
