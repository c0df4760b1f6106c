// Package dist packs the compiled targets, with the files that they read, for a host that has no Go.
package dist

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"model-paddle/magefiles/internal/build/standin"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// Program is the binary's name, and that of the folder in the tarball.
const Program = "model-paddle"

// Compile builds the targets of the checkout at root into one static binary.
func Compile(ctx context.Context, root, binary string) error {
	cmd := run.Command("go", "tool", "mage", "-compile", binary)
	cmd.Dir, cmd.Env = root, run.Environ().With("CGO_ENABLED", "0")
	cmd.Env["GOFLAGS"] += " -trimpath"
	if err := cmd.Run(ctx); err != nil {
		return fmt.Errorf("cannot compile the targets: %w. Run `go vet ./...` in a checkout", err)
	}
	return nil
}

// Pack writes the tarball into dir, and returns its path. A tarball has no git remote,
// so releaseRepo, if known, becomes its default.
func Pack(ctx context.Context, root, dir, releaseRepo string) (string, error) {
	stage, err := os.MkdirTemp("", "model-paddle-dist")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(stage)
	top := filepath.Join(stage, Program)
	for _, folder := range []string{"patches", "docs", standin.Sources} {
		if err := os.CopyFS(filepath.Join(top, folder), os.DirFS(filepath.Join(root, folder))); err != nil {
			return "", err
		}
	}
	for _, name := range []string{
		config.ManifestFile, "local.env.sample", "README.md", "CONTRIBUTING.md", "LICENSE", "NOTICE", ".ci/lab",
	} {
		data, err := os.ReadFile(filepath.Join(root, name))
		if name == config.ManifestFile && releaseRepo != "" {
			data = fmt.Appendf(data, "export RELEASE_REPO=\"${RELEASE_REPO:-%s}\"\n", releaseRepo)
		}
		if err := errors.Join(err, store.Write(filepath.Join(top, name), data, 0o644)); err != nil {
			return "", err
		}
	}
	err = errors.Join(os.RemoveAll(filepath.Join(top, "patches", "exported")),
		Compile(ctx, root, filepath.Join(top, Program)))
	if err != nil {
		return "", err
	}
	data, err := archive(stage)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, fmt.Sprintf("%s-linux-%s.tar.gz", Program, runtime.GOARCH))
	return path, store.Write(path, data, 0o644)
}

// archive packs every file below dir.
func archive(dir string) ([]byte, error) {
	var files []store.TarFile
	err := filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		name := filepath.ToSlash(path[len(dir)+1:])
		files = append(files, store.TarFile{Name: name, Data: data, Executable: info.Mode()&0o100 != 0})
		return err
	})
	if err != nil {
		return nil, err
	}
	return store.TarGz(files)
}
