// Package install puts a released wheel that fits this host, or the one just built, into a venv and verifies it.
package install

import (
	"context"
	"errors"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel/verify"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// Options say what to install, and where.
type Options struct {
	Settings config.Settings
	GitHub   github.Options // not used with Local

	Python string // a venv's interpreter to install for, or a base one to make the venv from
	Venv   string // made if it is missing

	Local      bool   // the last wheel built, in place of a release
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
		o.UI.Info("To use it, run `eval \"$(%s env)\"` and then %s", self.Name(), shellescape.Quote(python))
	}
	return result, nil
}

// installWheel returns the interpreter that got the wheel. No venv is made or changed until a wheel is at hand.
func installWheel(ctx context.Context, o Options) (string, error) {
	if o.Local && o.Tag != "" {
		return "", errors.New("-local installs the last build and -tag a release. Give one of the two")
	}
	to, err := chooseDestination(ctx, o)
	if err != nil {
		return "", err
	}
	var path string
	if o.Local {
		path, err = lastBuild(o.Settings.Cache)
	} else {
		path, err = fetchRelease(ctx, o, to)
	}
	if err != nil {
		return "", err
	}
	return to.install(ctx, path, o.UI)
}

func lastBuild(cache string) (string, error) {
	entry, err := wheelhouse.Last(cache)
	if err != nil {
		return "", err
	}
	if sum, err := store.SHA256(entry.Wheel()); err != nil || sum != entry.SHA256 {
		return "", errors.Join(err, fmt.Errorf("%s has changed since it was built. Run %s",
			entry.Wheel(), self.Command("build")))
	}
	return entry.Wheel(), nil
}
