package verify

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/run"
)

var abiInName = regexp.MustCompile(`-(cp3(\d+t?))-[^-]+\.whl$`)

// PythonFor names the interpreter to make a wheel's venv from: that of the settings, unless the user did not choose
// it, it does not fit the wheel, and another on this host does.
func PythonFor(ctx context.Context, settings config.Settings, wheelPath string) string {
	match := abiInName.FindStringSubmatch(wheelPath)
	if match == nil || settings.Chosen["PYTHON_BIN"] != "" {
		return settings.Python
	}
	abi, name := match[1], "python3."+match[2]
	candidates := []string{settings.Python, name, "python3"}
	// pyenv's shims refuse a version that is not selected, and uv's Pythons are on no PATH.
	for _, dir := range []string{
		filepath.Join(cmp.Or(run.Environ()["PYENV_ROOT"], "~/.pyenv"), "versions"), "~/.local/share/uv/python",
	} {
		found, _ := filepath.Glob(filepath.Join(config.ExpandHome(dir), "*", "bin", name))
		candidates = slices.Concat(candidates, found)
	}
	for _, candidate := range candidates {
		if interpreter, err := python.Inspect(ctx, candidate); err == nil && interpreter.ABI == abi {
			return candidate
		}
	}
	return settings.Python
}
