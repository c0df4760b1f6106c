package checks

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"model-paddle/magefiles/internal/build"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/pyenv"
	"model-paddle/magefiles/internal/run"
	"model-paddle/magefiles/internal/standin"
	"model-paddle/magefiles/internal/store"
	"model-paddle/magefiles/internal/ui"
	"model-paddle/magefiles/internal/verify"
)

// Install puts the linters and the real Paddle that the tests use in dir. testenv.Fixture finds them by name:
// wheels, paddle-include, eigen, tools, paddle-venv and ocr-venv.
func Install(ctx context.Context, dir, python string, out *ui.Printer) error {
	if err := cache.Claim(dir); err != nil {
		return err
	}
	if err := standin.Download(ctx, dir, python, out); err != nil {
		return err
	}
	// By its path, since only then does pip note the digest that verify reports.
	paddle, _ := filepath.Glob(filepath.Join(dir, standin.Wheels, "paddlepaddle-*.whl"))
	for _, venv := range []struct {
		name     string
		packages []string
	}{
		{"tools", append(build.Tools(), "ruff==0.17.8", "mypy==2.5.0", "numpy", "pillow")},
		{"paddle-venv", paddle},
		{"ocr-venv", slices.Concat(paddle, verify.OCRPackages())},
	} {
		env := pyenv.Venv(filepath.Join(dir, venv.name))
		err := once(filepath.Join(string(env), "installed"), venv.packages, func() error {
			out.Step("Installing the tests' %s", venv.name)
			if err := cache.Remove(string(env)); err != nil {
				return err
			}
			if err := env.Create(ctx, python); err != nil {
				return err
			}
			return pyenv.Pip(ctx, env.Python(), nil, append([]string{"install"}, venv.packages...)...)
		})
		if err != nil {
			return fmt.Errorf("%w\nThe tests need a network and Python 3.12 (see CONTRIBUTING.md). Check both, then run `go tool mage test`", err)
		}
	}
	// The venv's own bin folder cannot go on PATH: its python would hide the real one.
	if err := os.MkdirAll(tools(dir), 0o755); err != nil {
		return err
	}
	for _, name := range []string{"cmake", "ninja", "patchelf", "ruff", "mypy"} {
		if err := os.Symlink(filepath.Join("..", "tools", "bin", name), filepath.Join(tools(dir), name)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	programs := []string{
		"github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0",
		"github.com/rhysd/actionlint/cmd/actionlint@v1.7.12",
		"gotest.tools/gotestsum@v1.13.0",
	}
	return once(filepath.Join(tools(dir), "installed"), programs, func() error {
		for _, program := range programs {
			out.Step("Compiling %s", program)
			cmd := run.Command("go", "install", program)
			cmd.Env = run.Environ().With("GOBIN", tools(dir))
			if err := cmd.Run(ctx); err != nil {
				return fmt.Errorf("%w\nCheck the network, then run `go tool mage test`", err)
			}
		}
		return nil
	})
}

// tools is the folder that the checks have on their PATH.
func tools(dir string) string { return filepath.Join(dir, "bin") }

func once(stamp string, wanted []string, install func() error) error {
	fingerprint := store.Fingerprint(wanted)
	if had, _ := os.ReadFile(stamp); string(had) == fingerprint {
		return nil
	}
	if err := install(); err != nil {
		return err
	}
	return store.Write(stamp, []byte(fingerprint), 0o644)
}
