package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
)

const defaultVenv = ".venv"

// destination is where a wheel goes. It is never a system Python's own site-packages.
type destination struct {
	python python.Interpreter // the environment's own, or the one to make it from
	create python.Venv        // "" for an environment that exists
}

// chooseDestination takes -venv, else the environment that -python belongs to, else the active venv, else ./.venv.
func chooseDestination(ctx context.Context, o Options) (destination, error) {
	var asked python.Interpreter
	if o.Python != "" {
		name := config.ExpandHome(o.Python)
		if isVenv(name) {
			name = python.Venv(name).Python()
		}
		var err error
		if asked, err = python.Inspect(ctx, name); err != nil {
			return destination{}, fmt.Errorf("%w. Give -python an interpreter, such as python3.12", err)
		}
		if o.Venv == "" && (asked.Prefix != asked.BasePrefix || store.Exists(filepath.Join(asked.Prefix, "conda-meta"))) {
			return destination{python: asked}, nil
		}
	}
	dir := config.ExpandHome(o.Venv)
	if o.Python == "" {
		dir = cmp.Or(dir, os.Getenv("VIRTUAL_ENV"))
	}
	dir, err := filepath.Abs(cmp.Or(dir, defaultVenv))
	if err != nil {
		return destination{}, err
	}
	if base := readJournal(dir).Base; base != "" {
		unfinished, err := python.Inspect(ctx, base)
		if err != nil {
			err = fmt.Errorf("the venv %s was begun, but %w. Give -venv a new folder", dir, err)
		}
		return destination{python: unfinished, create: python.Venv(dir)}, err
	}
	if isVenv(dir) {
		return openVenv(ctx, dir, asked)
	}
	entries, err := os.ReadDir(dir)
	// A kill can leave the temporary file that the journal was being written to.
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.Contains(e.Name(), journalFile) })
	if len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return destination{}, fmt.Errorf("%s exists and is not a venv. "+
			"Give -venv a venv, or a folder that is empty or new", dir)
	}
	if o.Python == "" {
		if asked, err = python.Inspect(ctx, o.Settings.Python); err != nil {
			return destination{}, fmt.Errorf("%w. Install it, or name another with %s",
				err, self.Command("install -python=python3"))
		}
	}
	if !asked.HasVenv {
		return destination{}, fmt.Errorf("%s cannot make a venv. "+
			"On Debian and Ubuntu, run `sudo apt install python%s-venv`",
			asked.Executable, version.MajorMinor(asked.Version))
	}
	return destination{python: asked, create: python.Venv(dir)}, nil
}

func openVenv(ctx context.Context, dir string, asked python.Interpreter) (destination, error) {
	interpreter, err := python.Inspect(ctx, python.Venv(dir).Python())
	switch {
	case err != nil || interpreter.Prefix == interpreter.BasePrefix:
		return destination{}, errors.Join(err,
			fmt.Errorf("the venv %s is broken. Move it away, or give -venv a new folder", dir))
	case asked.ABI != "" && asked.ABI != interpreter.ABI:
		return destination{}, fmt.Errorf("the venv %s has Python %s, and -python is %s. Give -venv a new folder",
			dir, interpreter.Version, asked.Version)
	}
	return destination{python: interpreter}, nil
}

func isVenv(dir string) bool { return store.Exists(filepath.Join(dir, "pyvenv.cfg")) }
