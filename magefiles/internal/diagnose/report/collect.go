// Package report writes the Build Report that users send in, and turns passing ones into the compatibility matrix.
package report

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/diagnose"
	"model-paddle/magefiles/internal/host/detect"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel"
	"model-paddle/magefiles/internal/wheel/verify"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// Build is what is known about the host and its latest run. Whatever did not happen is zero or nil.
type Build struct {
	Detect    detect.Report
	Attempt   cache.Attempt
	Entry     *wheelhouse.Entry
	Audit     *wheel.Report
	Verdict   *verify.Result
	Diagnosis diagnose.Report
	// Gaps names the records that could not be used. A report is wanted most when things are broken, so none stops it.
	Gaps []string
}

// Collect reads the latest run's records from a cache folder.
func Collect(ctx context.Context, cacheDir string, found detect.Report) Build {
	b := Build{Detect: found}
	if attempt, err := cache.LastAttempt(cacheDir); b.usable(err) {
		b.Attempt = attempt
	}
	if b.failed() {
		b.readFailure(ctx, cacheDir)
	} else if entry, err := wheelhouse.Last(cacheDir); b.usable(err) {
		b.readWheel(entry)
		if filepath.Base(entry.Dir) != b.Attempt.Folder {
			b.Attempt.Phases = nil // they are another build's
		}
	}
	return b
}

func (b *Build) readFailure(ctx context.Context, cacheDir string) {
	if b.Attempt.Log != "" {
		var err error
		b.Diagnosis, err = diagnose.File(ctx, b.Attempt.Log, diagnose.Options{From: b.Attempt.LogFrom})
		if err != nil {
			b.Gaps = append(b.Gaps, err.Error())
		}
	}
	// A wheel that failed its audit belongs in the report. An earlier run's wheel would make it look like a success.
	entry, err := wheelhouse.Open(filepath.Join(cache.Wheelhouse(cacheDir), b.Attempt.Folder))
	if b.usable(err) && entry.BuiltAt.After(b.Attempt.StartedAt) {
		b.readWheel(entry)
	}
}

func (b *Build) readWheel(entry wheelhouse.Entry) {
	b.Entry = &entry
	var audit wheel.Report
	if b.usable(store.ReadJSON(entry.Audit(), &audit)) {
		b.Audit = &audit
	}
	var verdict verify.Result
	if !b.usable(store.ReadJSON(entry.Verdict(), &verdict)) {
		return
	}
	if verdict.WheelSHA256 == entry.SHA256 {
		b.Verdict = &verdict
	} else {
		b.Gaps = append(b.Gaps, "the stored verdict is for another wheel")
	}
}

// failed reports whether the run stopped before verify. A failure in verify is left to the stored verdict,
// which may be from a later run.
func (b *Build) failed() bool { return b.Attempt.FailedStep != "" && b.Attempt.FailedStep != "verify" }

// usable reports whether a record was read. One that is there but cannot be read is added to Gaps.
func (b *Build) usable(err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, wheelhouse.ErrNoWheel) {
		b.Gaps = append(b.Gaps, err.Error())
	}
	return err == nil
}
