package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
)

// inLab reruns this command line in the Debian root when the host has no ROCm, and reports whether it did.
func (s *session) inLab(ctx context.Context) (bool, error) {
	if host.InLab() {
		s.useLabPython()
		return false, nil
	}
	if _, err := rocm.Find(ctx, s.ROCmPath, s.ROCmVersion); s.ROCmPath != "" || !errors.Is(err, rocm.ErrNotFound) {
		return false, nil
	}
	binary, err := os.Executable()
	if err != nil {
		return true, err
	}
	root := cmp.Or(os.Getenv("MODEL_PADDLE_LAB"), cache.Lab(s.Cache))
	s.ui.Info("This host has no ROCm, so the rest runs in a Debian root. What is said of the host describes that root.")
	err = run.Cmd{
		Name: "bash", Args: append([]string{filepath.Join(s.Root, ".ci", "lab"), root, binary}, os.Args[1:]...),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SameProcessGroup: true,
	}.Run(ctx)
	if failure, ok := errors.AsType[*run.Error](err); ok {
		return true, exitWith(failure.ExitCode)
	}
	return true, err
}

// useLabPython falls back on Debian's own Python when the host had no 3.12 to lend to the lab.
func (s *session) useLabPython() {
	if _, err := run.Environ().LookPath(s.Python); err != nil && s.Chosen["PYTHON_BIN"] == "" {
		s.ui.Info("The lab has no %s, so its own python3.13 is used.", s.Python)
		s.Python = "python3.13" // the newest that Paddle 3.3.1 has a wheel for
	}
}
