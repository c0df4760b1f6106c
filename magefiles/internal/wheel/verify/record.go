package verify

import (
	"errors"
	"fmt"
	"time"

	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// Stored is a verdict from the cache's record, read in full.
type Stored struct {
	Result
	Record wheelhouse.Verdict
}

// Open reads a verdict of the record in full.
func Open(v wheelhouse.Verdict) (Stored, error) {
	stored := Stored{Record: v}
	err := store.Unmarshal(v.Path, v.Data, &stored.Result)
	return stored, err
}

// Standing is wheelhouse.Verdicts, read in full.
func Standing(cacheDir, sha256 string) ([]Stored, error) {
	verdicts, err := wheelhouse.Verdicts(cacheDir, sha256)
	var standing []Stored
	for _, v := range verdicts {
		stored, openErr := Open(v)
		if err = errors.Join(err, openErr); openErr == nil {
			standing = append(standing, stored)
		}
	}
	return standing, err
}

// recallWrongResults warns of an earlier run that this one cannot undo: lost lanes and stale memory come and go.
func (r *Result) recallWrongResults(cacheDir string) {
	earlier, _ := wheelhouse.Verdicts(cacheDir, r.WheelSHA256) // release and report tell of damage
	if r.State == WrongResults || len(earlier) == 0 || State(earlier[0].State) != WrongResults {
		return
	}
	detail := fmt.Sprintf("this wheel gave %s on %s on %s. That verdict stands, so do not rely on the wheel",
		WrongResults, earlier[0].Where(), earlier[0].CheckedAt.Format(time.DateOnly))
	r.add(Check{Name: "earlier verdict", Status: StatusWarning, Detail: detail})
}

func (r *Result) record(cacheDir string, paddle subject) error {
	document, err := store.Marshal(r)
	if err != nil {
		return err
	}
	audit := &paddle.audit
	if audit.Name == "" {
		audit = nil // the file could not be read as a wheel
	}
	r.Path, err = wheelhouse.Record(cacheDir, document, audit)
	return err
}
