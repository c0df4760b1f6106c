package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

const (
	gpu         = "gpu:0"
	cpu         = "cpu"
	kernelCheck = "one kernel"
)

// Options say what to probe. With neither Wheel nor Python, it is the last wheel that was built.
type Options struct {
	Settings config.Settings
	Wheel    string // a file to install in a throwaway venv, made from Settings.Python
	Python   string // an interpreter or a venv that already has Paddle; no package in it is changed

	Quick bool // only the one-kernel check
	OCR   bool // also read a page with PaddleOCR
	// DetModel and RecModel are local folders of OCR models, and imply OCR. One that is not given is downloaded.
	DetModel, RecModel string
	// Timeout is how long a plain operator may take, a minute by default. Slow steps get a multiple.
	Timeout time.Duration

	// Output is where the document goes. By default that is beside a wheel from the wheelhouse, and otherwise
	// verify/verify-output.json in the cache.
	Output string
	UI     *ui.Printer
}

// session is one run's state.
type session struct {
	Options
	workspace
	result Result

	rocm rocm.Install
	host host.Host

	python    string // the interpreter that is probed
	installed inventory
	audit     wheel.Report // zero for a Paddle that pip did not install
}

// Run gives the verdict and stores it. Whatever is wrong with the wheel or the host is in the Result; an error
// means that the request was bad, the run was interrupted, or the document could not be stored.
func Run(ctx context.Context, options Options) (Result, error) {
	if err := options.resolve(); err != nil {
		return Result{}, err
	}
	s := &session{Options: options, python: options.Python}
	var err error
	// With no ROCm anywhere, the checks go on and name what the wheel then lacks.
	if s.rocm, err = host.FindROCm(ctx, s.Settings); err != nil && s.Settings.ROCmPath != "" {
		return Result{}, err
	}
	s.host = host.Read(ctx, s.Settings.SysRoot, s.rocm)
	if s.workspace, err = openWorkspace(ctx, s.Settings.Cache, s.UI); err != nil {
		return Result{}, err
	}
	defer s.close()

	s.result = Result{
		SchemaVersion: store.SchemaVersion, CheckedAt: time.Now().UTC().Truncate(time.Second),
		ROCmVersion: s.rocm.Version, WSL: s.host.WSL, Overrides: overrides(run.Environ()), Log: s.log.Name(),
	}
	s.check(ctx)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	s.result.conclude()
	s.result.scrub(s.scratch)
	s.result.Path = s.destination()
	return s.result, store.WriteJSON(s.result.Path, s.result)
}

// check goes from the cheapest question to the dearest, and stops where an answer makes the rest pointless.
func (s *session) check(ctx context.Context) {
	prepare := s.inspectInstalled
	if s.Wheel != "" {
		prepare = s.installWheel
	}
	if !prepare(ctx) || !s.checkLoader(ctx) {
		return
	}
	s.UI.Step("Importing Paddle and launching one kernel")
	// A build without ROCm is put through the rest on the CPU, which tests the references themselves.
	if !s.probe(ctx, request{Stage: "kernel"}, &s.result) || s.result.Device == "" || s.Quick {
		return
	}
	s.UI.Step("Comparing with NumPy on %s. A GPU's first run can take minutes", s.result.Device)
	s.runTable(ctx)
	if s.OCR {
		s.readPage(ctx)
	}
	s.tryAttention(ctx) // last, so that a GPU which it hangs fails nothing else
}

func (o *Options) resolve() (err error) {
	o.Timeout = cmp.Or(o.Timeout, time.Minute)
	o.UI = cmp.Or(o.UI, &ui.Printer{W: io.Discard})
	o.OCR = o.OCR || o.DetModel != "" || o.RecModel != ""
	switch {
	case o.Timeout < 0:
		return errors.New("-timeout is negative. Give one such as -timeout=2m")
	case o.Wheel != "" && o.Python != "":
		return errors.New("verify takes a wheel or a Python, not both")
	case o.Python != "":
		o.Python, err = findPython(o.Python)
	case o.Wheel != "":
		o.Wheel, err = filepath.Abs(o.Wheel)
	default:
		var entry wheelhouse.Entry
		if entry, err = wheelhouse.Last(o.Settings.Cache); errors.Is(err, wheelhouse.ErrNoWheel) {
			return fmt.Errorf("%w, or `%s verify -python=P` for a Paddle that is installed", err, ui.Command)
		}
		o.Wheel = entry.Wheel()
	}
	return errors.Join(err, findModel("-detModel", &o.DetModel), findModel("-recModel", &o.RecModel))
}

// findPython takes a name, a path or a venv's folder. Links stay unresolved: a venv's python is one.
func findPython(name string) (string, error) {
	path := config.ExpandHome(name)
	if inVenv := python.Venv(path).Python(); store.Exists(inVenv) {
		path = inVenv
	}
	path, err := run.Environ().LookPath(path)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || info.IsDir() {
		return "", fmt.Errorf("-python: %s is neither a program nor a venv. Give one such as -python=.venv/bin/python", name)
	}
	return filepath.Abs(path)
}

// env is the child's environment: the one that `env` prints, made strict, so that nothing quietly runs on the CPU.
func (s *session) env() run.Env {
	return s.host.RuntimeEnv(run.Environ(), s.rocm, s.audit.Targets).With(
		"FLAGS_enable_api_kernel_fallback", "0",
		"PADDLE_PDX_DISABLE_DEVICE_FALLBACK", "True",
		"PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "True",
		"PADDLE_PDX_CACHE_HOME", filepath.Join(s.scratch, "paddlex"),
	)
}

// overrides gives each variable that disguises a GPU, with its value.
func overrides(env run.Env) map[string]string {
	found := map[string]string{}
	for _, key := range host.Overrides(env) {
		found[oneLine(key)] = oneLine(env[key])
	}
	return found
}

// add records checks, and reports whether the run can go on.
func (s *session) add(checks ...Check) bool {
	s.result.Checks = append(s.result.Checks, checks...)
	for _, c := range checks {
		if c.Status == StatusFailed {
			return false
		}
	}
	return true
}
