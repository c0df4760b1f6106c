package build

import (
	"errors"
	"os"
	"time"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/redact"
	"model-paddle/magefiles/internal/sys/store"
)

// record says that a step ended well on the input with this fingerprint.
type record struct {
	SchemaVersion int    `json:"schema_version"`
	Fingerprint   string `json:"fingerprint"`
}

// recorded is the fingerprint on record for a step, or "". A damaged record only means that the step is redone.
func (j *job) recorded(step string) string {
	var last record
	_ = store.ReadJSON(j.tree.Record(step), &last)
	return last.Fingerprint
}

// once does the work unless the step is on record with the same fingerprint; again overrules the record.
// The record goes first, so that a run killed midway leaves none.
func (j *job) once(step, fingerprint string, again bool, work func() error) error {
	if !again && j.recorded(step) == fingerprint {
		return nil
	}
	if err := os.RemoveAll(j.tree.Record(step)); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return store.WriteJSON(j.tree.Record(step), record{store.SchemaVersion, fingerprint})
}

// timed notes a phase's time and its failure, for the summary and for `report`.
func (j *job) timed(name string, work func() error) error {
	start := time.Now()
	err := work()
	j.attempt.Phases = append(j.attempt.Phases, cache.Phase{Name: name, Seconds: time.Since(start).Seconds()})
	if err != nil {
		j.attempt.FailedStep, j.attempt.Error = name, redact.Credentials(err.Error())
		if failure, ok := errors.AsType[*cmake.Failure](err); ok {
			j.attempt.Log, j.attempt.LogFrom = failure.Log, failure.From
		}
	}
	return err
}
