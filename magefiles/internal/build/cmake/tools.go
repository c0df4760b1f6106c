package cmake

import (
	"context"
	_ "embed"
	"io"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/store"
)

// Tools are the pinned programs of the build venv. No ROCm build of Paddle 3.3.1 on CMake 4 is known.
func Tools() []string { return []string{"cmake==3.31.10", "ninja==1.13.2", "patchelf==0.17.2.4"} }

//go:embed constraints.txt
var constraints []byte

// Requirements are pip's arguments for the build venv, and a fingerprint of what they ask for.
func (p *Project) Requirements() (args []string, fingerprint string) {
	// Paddle's configure step runs `pip install -U` by itself for a package that it misses.
	args = append(Tools(), "setuptools", "wheel", "pyyaml", "jinja2", "packaging", "protobuf")
	path := filepath.Join(p.Tree.Source(), "python", "requirements.txt")
	listed, err := os.ReadFile(path)
	fingerprint = store.Fingerprint(args, listed, constraints)
	if err == nil {
		args = append(args, "--requirement", path)
	}
	return args, fingerprint
}

// MakeVenv makes the build venv afresh.
func (p *Project) MakeVenv(ctx context.Context, interpreter string) error {
	venv := python.Venv(p.Tree.Venv())
	if err := os.RemoveAll(string(venv)); err != nil {
		return err
	}
	bounds := filepath.Join(string(p.Tree), "constraints.txt")
	if err := store.Write(bounds, constraints, 0o644); err != nil {
		return err
	}
	args, _ := p.Requirements()
	args = append([]string{"install", "--no-compile", "--progress-bar=off", "--constraint", bounds}, args...)
	p.StartLog("venv")
	return p.retry(ctx, func() error {
		return p.Logged(ctx, "venv", func(log io.Writer) error {
			if err := venv.Create(ctx, interpreter); err != nil {
				return err
			}
			return python.Pip(ctx, venv.Python(), log, args...)
		})
	})
}
