package build

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/gfx"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/redact"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
)

// plan is what the settings come to on this host.
type plan struct {
	rocm   rocm.Install
	python python.Interpreter
	wave   int
	tree   cache.Tree
}

// newPlan can do without ROCm, since preparing the source needs only its version.
func newPlan(ctx context.Context, s config.Settings, needROCm bool) (p plan, err error) {
	bad := func(key string, err error) error { return fmt.Errorf("%s: %s: %w", s.Where(key), key, err) }
	if p.wave, err = gfx.CommonWave(s.Targets); err != nil {
		return p, bad("AMDGPU_TARGETS", err)
	}
	p.rocm, err = host.FindROCm(ctx, s)
	switch {
	case err != nil && s.ROCmPath != "":
		return p, err
	case errors.Is(err, rocm.ErrNotFound) && !needROCm:
		p.rocm.Version = s.ROCmVersion
	case err != nil:
		return p, fmt.Errorf("%w. To try the tool without ROCm, run `go tool mage rehearse`", err)
	}
	for _, target := range s.Targets {
		if err := gfx.CheckROCm(target, p.rocm.Version); err != nil {
			return p, bad("AMDGPU_TARGETS", err)
		}
	}
	if p.python, err = Python(ctx, s); err != nil {
		return p, err
	}
	p.tree = cache.Tree(filepath.Join(cache.Work(realPath(s.Cache)), p.key(s)))
	return p, errors.Join(
		CheckPath("MODEL_PADDLE_CACHE", s.Cache), CheckPath("ROCM_PATH", p.rocm.Root), CheckPath("PYTHON_BIN", p.python.BasePrefix))
}

// Python is the interpreter that the settings name.
func Python(ctx context.Context, s config.Settings) (python.Interpreter, error) {
	interpreter, err := python.Inspect(ctx, s.Python)
	if err != nil {
		err = fmt.Errorf("%s: PYTHON_BIN: %w. Set it to an installed Python; `go tool mage detect` prints the install command", s.Where("PYTHON_BIN"), err)
	}
	return interpreter, err
}

// toolchain changes when the compiler may have.
func (p plan) toolchain() string {
	return store.Fingerprint(p.rocm.Root, p.rocm.Version, p.rocm.HIPVersion)
}

var unsafeInPath = regexp.MustCompile(`[^A-Za-z0-9._/@+-]`)

// CheckPath refuses a folder that Paddle's build would trip over an hour in: it puts paths, unquoted,
// into shell commands, linker options and CMake lists.
func CheckPath(key, path string) error {
	if path == "" {
		return nil
	}
	path = realPath(path)
	if character := unsafeInPath.FindString(path); character != "" {
		return fmt.Errorf("%s leads to %q, and Paddle's build cannot take %q in a path. "+
			"Set %[1]s in local.env to a place named with ASCII letters, digits and . _ - only", key, path, character)
	}
	return nil
}

// misleadsPackaging matches what Paddle's setup.py cannot take in the path of its source. It uses that path as
// a regular expression, and looks for these two words in it to tell where a header belongs.
var misleadsPackaging = regexp.MustCompile(`\+|third_party|pb\.h`)

// CheckCachePath refuses a cache in which a build would fail, or would end with a wheel that has no headers.
func CheckCachePath(cacheDir string) error {
	if err := CheckPath("MODEL_PADDLE_CACHE", cacheDir); err != nil {
		return err
	}
	if part := misleadsPackaging.FindString(realPath(cacheDir)); part != "" {
		return fmt.Errorf("MODEL_PADDLE_CACHE leads to %q, and Paddle's packaging cannot take %q in a path. "+
			"To build, set MODEL_PADDLE_CACHE in local.env to a folder without it", realPath(cacheDir), part)
	}
	return nil
}

// realPath resolves the links in a path that may not exist yet, as CMake and the compiler will.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// key names a tree and its wheel's folder. A hash tells apart what the readable part cannot.
func (p plan) key(s config.Settings) string {
	ref := s.PaddleTag
	if s.CommitChooses {
		ref = fmt.Sprintf("%.12s", s.PaddleCommit)
	}
	name := fmt.Sprintf("paddle-%s-rocm%s-%s-py%s", ref, version.MajorMinor(p.rocm.Version),
		strings.Join(s.Targets, "-"), strings.TrimPrefix(p.python.ABI, "cp"))
	plain := fmt.Sprintf("%.100s", regexp.MustCompile(`[^\w.-]`).ReplaceAllString(name, "_"))
	plain = misleadsPackaging.ReplaceAllString(plain, "_") // a branch can have any name
	if plain == name && !s.OtherRepo {
		return name
	}
	return plain + "-" + store.Fingerprint(name, redact.Credentials(s.PaddleRepo))[:6]
}
