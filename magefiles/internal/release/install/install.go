// Package install puts a released wheel that fits this host, the one just built or a file, into a venv and verifies it.
package install

import (
	"context"
	"errors"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel/verify"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// Options say what to install, and where.
type Options struct {
	Settings config.Settings
	GitHub   github.Options // not used with Local or Wheel

	Python string // a venv's interpreter to install for, or a base one to make the venv from
	Venv   string // made if it is missing

	Local      bool   // the last wheel built, in place of a release
	Wheel      string // a file, in place of a release
	Tag        string // only this release
	Unverified bool   // accept a release that no GPU has checked
	UI         *ui.Printer
}

// Run installs the wheel and returns the verdict on it.
func Run(ctx context.Context, o Options) (verify.Result, error) {
	python, err := installWheel(ctx, o)
	if err != nil {
		return verify.Result{}, err
	}
	result, err := verify.Run(ctx, verify.Options{Settings: o.Settings, Python: python, UI: o.UI})
	if err != nil {
		return result, err
	}
	result.Print(o.UI)
	if result.ExitStatus() != 1 {
		o.UI.Info("To use it, run %s and then %s", howToEnter(), shellescape.Quote(python))
	}
	return result, nil
}

// howToEnter is the command that gives a shell the run-time environment. Exports alone cannot bring a toolchain's ROCm.
func howToEnter() string {
	if host.CurrentToolchain().Kind != host.OnHost {
		return self.Command("shell")
	}
	return "`eval \"$(" + self.Name() + " env)\"`"
}

// installWheel returns the interpreter that got the wheel. No venv is made or changed until a wheel is at hand.
func installWheel(ctx context.Context, o Options) (string, error) {
	path, err := localWheel(o)
	if err != nil {
		return "", err
	}
	if path != "" && o.Python == "" {
		o.Settings.Python = verify.PythonFor(ctx, o.Settings, path)
	}
	to, err := chooseDestination(ctx, o)
	if err != nil {
		return "", err
	}
	if path == "" {
		if path, err = fetchRelease(ctx, o, to); err != nil {
			return "", err
		}
	}
	return to.install(ctx, path, o)
}

// localWheel is the file that -wheel or -local names, or "" for a release.
func localWheel(o Options) (string, error) {
	switch {
	case o.Local && o.Tag != "":
		return "", errors.New("-local installs the last build and -tag a release. Give one of the two")
	case o.Wheel != "" && (o.Local || o.Tag != ""):
		return "", errors.New("-wheel installs a file, -local the last build and -tag a release. Give one of the three")
	case o.Wheel != "":
		return verify.FindWheel(o.Wheel)
	case o.Local:
		entry, err := wheelhouse.Last(o.Settings.Cache)
		if err != nil {
			return "", err
		}
		return entry.Wheel(), entry.CheckWheel()
	}
	return "", nil
}
