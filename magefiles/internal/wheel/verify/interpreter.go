package verify

import (
	"context"
	"regexp"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/run"
)

var abiInName = regexp.MustCompile(`-(cp3\d+t?)-[^-]+\.whl$`)

// PythonFor names the interpreter to make a wheel's venv from: the one that a build would use, unless the user did
// not choose it, it does not fit the wheel, and another on this host does.
func PythonFor(ctx context.Context, settings config.Settings, wheelPath string) string {
	finder := python.Finder{Env: run.Environ()}
	choice, err := finder.Choose(ctx, settings)
	match := abiInName.FindStringSubmatch(wheelPath)
	if match != nil && settings.Chosen["PYTHON_BIN"] == "" && choice.ABI != match[1] {
		if fitting, found := finder.ForABI(ctx, match[1]); found {
			return fitting.Executable
		}
	}
	if err != nil {
		return settings.Python // whoever runs it reports the failure
	}
	return choice.Executable
}
