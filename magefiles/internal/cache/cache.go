// Package cache lays out the cache folder, and knows which folders this tool made.
package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"model-paddle/magefiles/internal/sys/store"
)

// The folders of a cache, beside the wheelhouse.
const (
	Sources   = "sources"   // git mirrors
	Work      = "work"      // a Tree for each build
	Rehearsal = "rehearsal" // a whole cache of its own
	Fixtures  = "fixtures"  // what the tests need
)

// Tree is the folder where one source is built for one ROCm, set of targets and Python.
type Tree string

// Source is its copy of Paddle.
func (t Tree) Source() string { return filepath.Join(string(t), "Paddle") }

// Build is CMake's folder.
func (t Tree) Build() string { return filepath.Join(string(t), "build") }

// Venv holds the build tools.
func (t Tree) Venv() string { return filepath.Join(string(t), "venv") }

// Log is a step's full output.
func (t Tree) Log(step string) string { return filepath.Join(string(t), "logs", step+".log") }

// Record is what a finished step left.
func (t Tree) Record(step string) string { return filepath.Join(string(t), "records", step+".json") }

// Key is the tree's name, and its wheel's folder in the wheelhouse.
func (t Tree) Key() string { return filepath.Base(string(t)) }

const marker = ".model-paddle"

// Claim makes dir and marks it as this tool's. It refuses a folder that holds somebody else's files.
func Claim(dir string) error {
	if Owns(dir) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("%w. Set MODEL_PADDLE_CACHE to a folder that you can write to", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && !Owns(dir) {
		return fmt.Errorf("%s holds files that model-paddle did not make. Move them, or set MODEL_PADDLE_CACHE to another folder", dir)
	}
	return os.WriteFile(filepath.Join(dir, marker), nil, 0o644)
}

// Owns reports whether Claim made dir.
func Owns(dir string) bool { return store.Exists(filepath.Join(dir, marker)) }

// Remove deletes a file or folder. It renames it first, so that an interruption leaves no half of it in use.
func Remove(path string) error {
	aside := path + ".removing"
	if err := os.RemoveAll(aside); err != nil {
		return err
	}
	if err := os.Rename(path, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(aside)
}

// Lock claims dir, and guards it until unlock is called or the process ends, however it ends.
func Lock(dir string) (unlock func(), err error) {
	if err := Claim(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "lock")
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w. Set MODEL_PADDLE_CACHE to a local disk that you can write to", dir, err)
	}
	if !locked {
		holder, _ := os.ReadFile(path)
		return nil, fmt.Errorf("another run is already using %s (process %s). Wait for it or stop it, then run this again", dir, strings.TrimSpace(string(holder)))
	}
	return func() { _ = lock.Unlock() }, os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644)
}

// Size is the bytes in the files below dir.
func Size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}
