package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel"
)

const getWheel = "Run `go tool mage install` or `go tool mage rebuild` for a wheel that fits."

// inventory is what the probed Python has installed. See probe/inventory.py.
type inventory struct {
	PythonVersion string   `json:"python_version"`
	Packages      string   `json:"packages"` // the folder that holds paddle/, or ""
	Path          []string `json:"path"`     // every site-packages that it reads
	Paddles       []struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		SHA256  string `json:"sha256"`
	} `json:"paddles"`
}

// installWheel reads the wheel and, if it can work here, installs it in a throwaway venv.
func (s *session) installWheel(ctx context.Context) bool {
	s.UI.Step("Reading %s", s.Wheel)
	var err error
	if s.result.WheelSHA256, err = store.SHA256(s.Wheel); err == nil {
		s.audit, err = wheel.Audit(ctx, s.Wheel, wheel.Expect{})
	}
	if err != nil {
		return s.add(failed("audit", ImportFailed, err.Error(), getWheel))
	}
	base, err := python.Inspect(ctx, s.Settings.Python)
	if err != nil {
		return s.add(failed("Python version", ImportFailed, err.Error(), "Set PYTHON_BIN to the Python that the wheel is for."))
	}
	s.result.PythonVersion = base.Version
	if !s.checkFit() {
		return false
	}

	s.UI.Step("Installing it in a throwaway venv")
	venv := python.Venv(filepath.Join(s.scratch, "venv"))
	s.python = venv.Python()
	if err := venv.Create(ctx, s.Settings.Python); err != nil {
		return s.add(failed("pip install", ImportFailed, err.Error(), "Run `go tool mage detect` for what this Python lacks."))
	}
	if !s.pip(ctx, "pip install", s.Wheel) || !s.takeInventory(ctx) {
		return false
	}
	// A build in another terminal may have replaced the file meanwhile.
	if now, _ := store.SHA256(s.Wheel); now != s.result.WheelSHA256 {
		s.result.WheelSHA256 = ""
		return s.add(failed("wheel unchanged", ImportFailed, "the wheel changed while it was installed", "Run `go tool mage verify` again."))
	}
	return true
}

// inspectInstalled finds the Paddle of the user's Python, and reads it.
func (s *session) inspectInstalled(ctx context.Context) bool {
	s.UI.Step("Reading the Paddle of %s", s.python)
	if !s.takeInventory(ctx) {
		return false
	}
	var err error
	switch s.audit, err = wheel.AuditInstalled(ctx, s.installed.Packages); {
	case errors.Is(err, wheel.ErrNotInstalled):
		return true // such as a source tree on the path: only running it can tell
	case err != nil:
		return s.add(Check{Name: "audit", Status: StatusWarning, Detail: err.Error()})
	}
	// The digest that pip noted speaks for the files only while they are still the ones that it installed.
	if s.audit.OK && len(s.installed.Paddles) == 1 {
		s.result.WheelSHA256 = s.installed.Paddles[0].SHA256
	}
	return s.checkFit()
}

func (s *session) takeInventory(ctx context.Context) bool {
	const name = "one Paddle"
	if !s.probe(ctx, request{Stage: "inventory"}, &s.installed) {
		return false
	}
	s.result.PythonVersion = s.installed.PythonVersion
	if s.installed.Packages == "" {
		return s.add(failed(name, ImportFailed, "this Python has no Paddle", getWheel))
	}
	var names, described []string
	for _, paddle := range s.installed.Paddles {
		names, described = append(names, paddle.Name), append(described, paddle.Name+" "+paddle.Version)
	}
	if len(names) > 1 {
		return s.add(failed(name, ImportFailed, strings.Join(described, " and ")+" are installed over each other's files",
			fmt.Sprintf("With that Python, run `python -m pip uninstall %s`. Then install one: `go tool mage install`.",
				shellescape.QuoteCommand(slices.Compact(names)))))
	}
	return s.add(passed(name, strings.Join(described, "")))
}

// pip installs into the venv that is being probed, which is always a throwaway one.
func (s *session) pip(ctx context.Context, name string, packages ...string) bool {
	var output strings.Builder
	// Compiling all of Paddle's Python takes longer than compiling the part that gets imported.
	err := python.Pip(ctx, s.python, io.MultiWriter(s.log, &output), append([]string{"install", "--no-compile"}, packages...)...)
	if err == nil {
		return s.add(passed(name, ""))
	}
	failure := failed(name, ImportFailed, err.Error(), "")
	for line := range strings.Lines(output.String()) {
		if strings.HasPrefix(line, "ERROR:") {
			failure.Detail = line
			break
		}
	}
	failure = failure.diagnosed(output.String())
	failure.Fix = cmp.Or(failure.Fix, "Check the network and pip's settings, then run `go tool mage verify` again.")
	return s.add(failure)
}
