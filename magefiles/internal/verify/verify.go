package verify

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/pyenv"
	"model-paddle/magefiles/internal/run"
	"model-paddle/magefiles/internal/store"
	"model-paddle/magefiles/internal/ui"
	"model-paddle/magefiles/internal/wheelhouse"
)

const (
	gpu         = "gpu:0"
	kernelCheck = "one kernel"
)

// Options say what to probe. With neither Wheel nor Python, it is the last wheel that was built.
type Options struct {
	Settings config.Settings
	Wheel    string // a file to install in a throwaway venv, made from Settings.Python
	Python   string // an interpreter or a venv that already has Paddle; nothing in it is changed

	Quick bool // only the one-kernel check
	OCR   bool // also read a page with PaddleOCR
	// DetModel and RecModel are local folders of OCR models. One that is not given is downloaded.
	DetModel, RecModel string
	// Timeout is how long a plain operator may take, a minute by default. Slow steps get a multiple.
	Timeout time.Duration

	// Output is where the document goes. By default that is the wheelhouse entry's verdict for a full run on
	// the last wheel, and otherwise verify/verify-output.json in the cache.
	Output string
	UI     *ui.Printer
}

// session is one run's state.
type session struct {
	Options
	result  Result
	scratch string // holds the probe and any venv, and is removed afterwards
	python  string // the interpreter that is probed
	env     run.Env
	log     io.Writer
}

// Run gives the verdict and stores it. Whatever is wrong with the wheel or the host is in the Result; an error
// means that the request was bad, the run was interrupted, or the document could not be stored.
func Run(ctx context.Context, options Options) (Result, error) {
	if options.Wheel != "" && options.Python != "" {
		return Result{}, errors.New("verify takes a wheel or a Python, not both")
	}
	if options.Wheel == "" && options.Python == "" {
		entry, err := wheelhouse.Last(options.Settings.Cache)
		if err != nil {
			return Result{}, err
		}
		options.Wheel = entry.Wheel()
	}
	s := &session{Options: options, env: run.Environ(), log: io.Discard, python: options.Python}
	s.Timeout = cmp.Or(s.Timeout, time.Minute)
	s.result = Result{SchemaVersion: store.SchemaVersion, Overrides: map[string]string{}, CheckedAt: time.Now().UTC().Truncate(time.Second)}
	var err error
	if s.scratch, err = os.MkdirTemp("", "verify"); err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(s.scratch)
	if err := unpackProbe(s.scratch); err != nil {
		return Result{}, err
	}
	if s.Wheel != "" {
		venv := pyenv.Venv(filepath.Join(s.scratch, "venv"))
		s.python = venv.Python()
		if s.result.WheelSHA256, err = store.SHA256(s.Wheel); err != nil {
			return Result{}, err
		}
		if err := errors.Join(venv.Create(ctx, s.Settings.Python), pyenv.Pip(ctx, s.python, nil, "install", s.Wheel)); err != nil {
			s.add(failed("install", ImportFailed, err.Error(), ""))
		}
	}
	if s.sound() {
		s.add(passed("install", ""))
		s.probe(ctx, request{Stage: "kernel"}, &s.result)
	}
	s.result.conclude()
	return s.result, store.WriteJSON(cmp.Or(s.Output, filepath.Join(s.Settings.Cache, "verify", "verify-output.json")), s.result)
}

func (s *session) add(checks ...Check) { s.result.Checks = append(s.result.Checks, checks...) }

// sound says that nothing so far stands in the way of going on.
func (s *session) sound() bool {
	return s.result.count(func(c Check) bool { return c.Status != StatusPassed && !c.warns() }) == 0
}
