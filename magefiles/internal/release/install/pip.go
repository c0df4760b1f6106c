package install

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/sys/version"
	"model-paddle/magefiles/internal/wheel"
)

// install replaces whatever Paddle the environment has with the wheel, and returns the environment's interpreter.
func (d destination) install(ctx context.Context, path string, out *ui.Printer) (string, error) {
	if !strings.Contains(filepath.Base(path), "-"+d.python.ABI+"-") {
		return "", fmt.Errorf("%s is not for Python %s. "+
			"Give -python the one that it was built with, and -venv a new folder",
			filepath.Base(path), version.MajorMinor(d.python.Version))
	}
	needs, err := wheel.Requirements(path)
	if err != nil {
		return "", err
	}
	interpreter, err := d.prepare(ctx, out)
	if err != nil {
		return "", err
	}
	// What needs the network comes first, so that its failure leaves the old Paddle in place.
	// Paddle imports setuptools, which a venv no longer comes with.
	out.Step("Installing Paddle's requirements in %s", interpreter.Prefix)
	args := append([]string{"install", "--", "setuptools"}, needs...)
	if err := python.Pip(ctx, interpreter.Executable, nil, args...); err != nil {
		return "", fmt.Errorf("%w\nNo Paddle was changed. "+
			"Check the network and pip's index, then run the same command again", err)
	}
	if err := removePaddles(ctx, interpreter, out); err != nil {
		return "", err
	}
	out.Step("Installing %s", filepath.Base(path))
	// In a venv that sees the system's packages, an equal version there would satisfy pip.
	args = []string{"install", "--no-deps", "--no-index", "--ignore-installed", "--", path}
	if err := python.Pip(ctx, interpreter.Executable, nil, args...); err != nil {
		return "", fmt.Errorf("%w\nCheck the free space in %s, then run the same command again", err, interpreter.Prefix)
	}
	return interpreter.Executable, nil
}

// prepare makes the venv if need be, and sees that it has pip, which one from uv or an interrupted run lacks.
func (d destination) prepare(ctx context.Context, out *ui.Printer) (interpreter python.Interpreter, err error) {
	interpreter = d.python
	if d.create != "" {
		out.Step("Making the venv %s from %s", d.create, d.python.Executable)
		if err := d.create.Create(ctx, d.python.Executable); err != nil {
			return interpreter, fmt.Errorf("%w\nGive -venv a folder that you can write to", err)
		}
		if interpreter, err = python.Inspect(ctx, d.create.Python()); err != nil {
			return interpreter, err
		}
	}
	if run.Command(interpreter.Executable, "-I", "-c", "import pip").Run(ctx) != nil {
		if err := run.Command(interpreter.Executable, "-I", "-m", "ensurepip").Run(ctx); err != nil {
			return interpreter, fmt.Errorf("%s has no pip and cannot get it (%w). Give -venv a new folder",
				interpreter.Prefix, err)
		}
	}
	return interpreter, nil
}

// removePaddles uninstalls every distribution of Paddle. They all own the folder paddle, so two make a broken mixture.
func removePaddles(ctx context.Context, interpreter python.Interpreter, out *ui.Printer) error {
	entries, err := os.ReadDir(interpreter.Packages)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		stem, isInfo := strings.CutSuffix(entry.Name(), ".dist-info")
		if !isInfo || !ownsPaddle(filepath.Join(interpreter.Packages, entry.Name())) {
			continue
		}
		name, release, _ := strings.Cut(stem, "-")
		out.Step("Removing %s %s, whose files would mix with the new Paddle's", name, release)
		if err := python.Pip(ctx, interpreter.Executable, nil, "uninstall", "--yes", "--", name); err != nil {
			return fmt.Errorf("%w\nGive -venv a new folder", err)
		}
	}
	// Only bytecode may be left. Anything else is not known to be Paddle's, so it is not ours to delete.
	folder := filepath.Join(interpreter.Packages, "paddle")
	if !store.Exists(folder) {
		return nil
	}
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Base(filepath.Dir(path)) != "__pycache__" {
			err = fmt.Errorf("%s belongs to no installed Paddle, and would mix with the new one. "+
				"Move %s away, then run the same command again", path, folder)
		}
		return err
	})
}

var paddleInRecord = regexp.MustCompile(`(?m)^paddle/__init__\.py,`)

// ownsPaddle goes by a distribution's files, since forks have any name and plugins have Paddle's.
func ownsPaddle(distInfo string) bool {
	record, _ := os.ReadFile(filepath.Join(distInfo, "RECORD"))
	return paddleInRecord.Match(record)
}
