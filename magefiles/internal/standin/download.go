package standin

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/pyenv"
	"model-paddle/magefiles/internal/store"
	"model-paddle/magefiles/internal/ui"
)

// The folders that Download makes.
const (
	Wheels        = "wheels"         // Paddle's CPU wheel and Eigen's
	PaddleInclude = "paddle-include" // the paddle/include folder of the first
	Eigen         = "eigen"          // the include folder of the second
)

// requirements pins the very files, since their content is part of the stand-in's commit.
const requirements = `paddlepaddle==3.3.1 --hash=sha256:9016fc497213e1101261684321fbb31ef5960019ef39cb07ded27bc70e2a9858
cmeel-eigen==3.4.1 --hash=sha256:0ccd7b73fe8a72e2729784253c982e75d1790e0a8c71f302eb5a1fb1dd3a8a90
`

// Download puts Paddle's real headers and Eigen in dir, unless they are there. Any Python 3 will do.
func Download(ctx context.Context, dir, python string, out *ui.Printer) error {
	present := func() bool {
		return store.Exists(filepath.Join(dir, PaddleInclude)) && store.Exists(filepath.Join(dir, Eigen))
	}
	return once(ctx, dir, present, func(scratch string) error {
		out.Step("Downloading Paddle's CPU wheel for its headers, and Eigen (200 MB, once)")
		wheels := filepath.Join(dir, Wheels)
		if err := fetch(ctx, python, scratch, wheels); err != nil {
			return fmt.Errorf("could not download the stand-in's headers: %w\nCheck pip's index and proxy settings, then run the command again", err)
		}
		for _, part := range []struct{ name, wheel, folder string }{
			{PaddleInclude, "paddlepaddle-3.3.1-cp312-cp312-manylinux1_x86_64.whl", "paddle/include"},
			{Eigen, "cmeel_eigen-3.4.1-0-py3-none-any.whl", "cmeel.prefix/include/eigen3"},
		} {
			if store.Exists(filepath.Join(dir, part.name)) {
				continue
			}
			if err := unpack(filepath.Join(wheels, part.wheel), part.folder, filepath.Join(scratch, part.name)); err != nil {
				return err
			}
			if err := os.Rename(filepath.Join(scratch, part.name), filepath.Join(dir, part.name)); err != nil {
				return err
			}
		}
		return nil
	})
}

func fetch(ctx context.Context, python, scratch, wheels string) error {
	// A distribution's Python may have no pip outside a venv.
	venv := pyenv.Venv(filepath.Join(scratch, "venv"))
	if err := venv.Create(ctx, python); err != nil {
		return err
	}
	list := filepath.Join(scratch, "requirements.txt")
	if err := store.Write(list, []byte(requirements), 0o644); err != nil {
		return err
	}
	// Only headers are taken, so the wheel need not suit this Python.
	return pyenv.Pip(ctx, venv.Python(), nil, "download", "--no-deps", "--only-binary=:all:", "--python-version=3.12",
		"--implementation=cp", "--abi=cp312", "--platform=manylinux1_x86_64", "--dest", wheels, "--requirement", list)
}

func unpack(wheel, folder, dst string) error {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return err
	}
	defer archive.Close()
	sub, err := fs.Sub(archive, folder)
	if err != nil {
		return err
	}
	return os.CopyFS(dst, sub)
}
