package build

import (
	"context"

	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/store"
)

func (j *job) venvInput() string {
	_, requirements := j.project.Requirements()
	return store.Fingerprint(j.python.BasePrefix, j.python.Version, requirements)
}

func (j *job) venvIsCurrent() bool {
	return store.Exists(python.Venv(j.tree.Venv()).Python()) && j.recorded("venv") == j.venvInput()
}

func (j *job) makeVenv(ctx context.Context) error {
	j.UI.Step("Installing CMake, Ninja and Paddle's Python requirements")
	return j.recording("venv", j.venvInput(), func() error { return j.project.MakeVenv(ctx, j.python.Executable) })
}
