package cache

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockFile = "lock"

// Lock claims dir, and guards it until unlock is called or the process ends, however it ends.
func Lock(dir string) (unlock func(), err error) {
	if err := Claim(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, lockFile)
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w. Set MODEL_PADDLE_CACHE to a local disk that you can write to", dir, err)
	}
	if !locked {
		holder, _ := os.ReadFile(path)
		return nil, fmt.Errorf("another run is already using %s (process %s). Wait for it or stop it, then run this again",
			dir, strings.TrimSpace(string(holder)))
	}
	return func() { _ = lock.Unlock() }, os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644)
}

// WaitLock is Lock for a run that can wait its turn. It calls waiting first if it has to.
func WaitLock(ctx context.Context, dir string, waiting func()) (unlock func(), err error) {
	if err := Claim(dir); err != nil {
		return nil, err
	}
	return waitFor(ctx, filepath.Join(dir, lockFile), waiting)
}

// WaitLockPart guards one part of a folder, such as a mirror, which need not exist yet.
func WaitLockPart(ctx context.Context, path string) (unlock func(), err error) {
	return waitFor(ctx, path+".lock", func() {})
}

func waitFor(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	lock := flock.New(path)
	if locked, _ := lock.TryLock(); !locked {
		waiting()
		if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
			return nil, err
		}
	}
	return func() { _ = lock.Unlock() }, nil
}
