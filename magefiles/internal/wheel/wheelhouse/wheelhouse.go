// Package wheelhouse keeps finished wheels, each in a folder of its own with what is known about it.
package wheelhouse

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel"
)

const recordFile = "build.json"

// Entry is one folder of the wheelhouse, and its build.json.
type Entry struct {
	SchemaVersion int    `json:"schema_version"`
	Dir           string `json:"-"`

	File        string         `json:"wheel"`
	SHA256      string         `json:"wheel_sha256"`
	Identity    wheel.Identity `json:"identity"`
	Fingerprint string         `json:"fingerprint"` // of the build's input
	// ToolCommit is this project's commit at build time: "" outside a checkout, with "-dirty" after edits.
	ToolCommit string    `json:"tool_commit"`
	BuiltAt    time.Time `json:"built_at"`
}

// Wheel is the wheel's path.
func (e Entry) Wheel() string { return filepath.Join(e.Dir, e.File) }

// Patches is the folder of exported patches that made the wheel.
func (e Entry) Patches() string { return filepath.Join(e.Dir, "patches") }

// Audit is the path of the wheel's audit.
func (e Entry) Audit() string { return filepath.Join(e.Dir, "audit.json") }

// Verdict is the path of the wheel's last verify document.
func (e Entry) Verdict() string { return filepath.Join(e.Dir, "verify-output.json") }

// Open reads the entry in dir.
func Open(dir string) (Entry, error) {
	entry := Entry{Dir: dir}
	if err := store.ReadJSON(filepath.Join(dir, recordFile), &entry); err != nil {
		return entry, err
	}
	_, err := os.Stat(entry.Wheel())
	return entry, err
}

// Save writes the entry's record.
func (e Entry) Save() error {
	e.SchemaVersion = store.SchemaVersion
	return store.WriteJSON(filepath.Join(e.Dir, recordFile), e)
}

// Committed reports whether ToolCommit names exactly the code that built the wheel.
func (e Entry) Committed() bool {
	return e.ToolCommit != "" && !strings.HasSuffix(e.ToolCommit, "-dirty")
}

// Receive moves a new wheel in. It replaces the folder's last one, and that one's verdict unless the bytes are equal.
func (e *Entry) Receive(path string) (err error) {
	if e.SHA256, err = store.SHA256(path); err != nil {
		return err
	}
	// The record goes first, so that it never describes another file.
	stale := []string{filepath.Join(e.Dir, recordFile)}
	last, err := Open(e.Dir)
	if err == nil && last.File != e.File {
		stale = append(stale, last.Wheel())
	}
	if last.SHA256 != e.SHA256 {
		stale = append(stale, e.Verdict())
	}
	for _, file := range stale {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.Rename(path, e.Wheel())
}

type pointer struct {
	SchemaVersion int    `json:"schema_version"`
	Folder        string `json:"folder"`
}

// MarkLast makes this the entry that Last returns.
func (e Entry) MarkLast() error {
	last := pointer{store.SchemaVersion, filepath.Base(e.Dir)}
	return store.WriteJSON(filepath.Join(filepath.Dir(e.Dir), "last.json"), last)
}

// ErrNoWheel is returned by Last when nothing has been built.
var ErrNoWheel = errors.New("no wheel has been built")

// Last is the wheel that the latest `build` ended with.
func Last(cacheDir string) (Entry, error) {
	var last pointer
	var entry Entry
	err := store.ReadJSON(filepath.Join(cache.Wheelhouse(cacheDir), "last.json"), &last)
	if err == nil {
		entry, err = Open(filepath.Join(cache.Wheelhouse(cacheDir), last.Folder))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return entry, fmt.Errorf("%w in %s. Run %s", ErrNoWheel, cacheDir, self.Command("build"))
	}
	return entry, err
}
