package cache

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockFile = "lock"

// PartLockSuffix follows the path of a part in the name of its lock.
const PartLockSuffix = ".lock"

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
		return nil, inUse(dir, path)
	}
	_ = os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644) // only for the message to another run
	return func() {
		_ = os.Truncate(path, 0) // other kinds of holder leave no process ID
		_ = lock.Unlock()
	}, nil
}

func inUse(dir, lockPath string) error {
	if holder, _ := os.ReadFile(lockPath); len(holder) > 0 {
		dir += " (process " + strings.TrimSpace(string(holder)) + ")"
	}
	return fmt.Errorf("another run is already using %s. Wait for it or stop it, then run this again", dir)
}

// LockWhole takes every lock that guards a folder or a part of it, so that it can be removed.
func LockWhole(folder Folder) (unlock func(), err error) {
	paths := []string{filepath.Join(folder.Dir, lockFile)}
	if folder.Kind == KindLab {
		paths = []string{folder.Dir + PartLockSuffix} // .ci/lab takes it before there is a folder
	}
	entries, _ := os.ReadDir(folder.Dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), PartLockSuffix) {
			paths = append(paths, filepath.Join(folder.Dir, entry.Name()))
		}
	}
	var held []*flock.Flock
	unlock = func() {
		for _, lock := range held {
			_ = lock.Unlock()
		}
	}
	for _, path := range paths {
		lock := flock.New(path)
		locked, err := lock.TryLock()
		if !locked {
			unlock()
			return nil, cmp.Or(err, inUse(folder.Dir, path))
		}
		held = append(held, lock)
	}
	return unlock, nil
}

// Share claims dir for any number of runs at once, and keeps out only those that need it to themselves.
func Share(dir string) (unlock func(), err error) {
	if err := Claim(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	return func() { _ = lock.Unlock() }, lock.RLock()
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
	return waitFor(ctx, path+PartLockSuffix, func() {})
}

// PartIsLocked reports whether a run holds the lock that WaitLockPart takes.
func PartIsLocked(path string) bool {
	lock := flock.New(path + PartLockSuffix)
	locked, _ := lock.TryLock()
	_ = lock.Unlock()
	return !locked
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
