package launcher

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// job is one compile as it is really run, in Dir and with relocated paths.
type job struct {
	SchemaVersion int `json:"schema_version"`

	Dir, Compiler  string
	Flags          []string
	Source, Object string
	HIP            bool
	// Unit tells this object's GPU code from the others' in a library.
	// Clang's own choice would change with the folder and with the way of compiling.
	Unit        string
	Precompiled bool
	// Scratch starts the names of the job's temporary files.
	Scratch string
}

func (j job) depfile() string { return j.Scratch + ".d" }

// argv is the compiler's command for the job's source.
func (j job) argv(extra ...string) []string {
	argv := slices.Concat([]string{j.Compiler}, j.Flags, extra)
	if j.HIP {
		argv = append(argv, "-cuid="+j.Unit)
	}
	return append(argv, j.Source)
}

// compile is the launcher's first stage: it gets one object made, and tells the build what it depends on.
func (p *plan) compile(ctx context.Context, argv []string, precompiled bool) error {
	c, ok := parse(argv)
	// FindHIP points hipcc at the C++ compiler's folder, which EXTRA_CMAKE_ARGS can change.
	clangDir := os.Getenv("HIP_CLANG_PATH")
	otherClang := c.hip() && clangDir != "" && !p.ours(filepath.Join(clangDir, "clang++"))
	if !ok || isConfigureCheck(argv) || !p.ours(c.Compiler) || otherClang {
		return p.passOn(argv)
	}
	// FindHIP's script runs `hipcc -M` and then `hipcc -c`. Listing the headers costs as much as many cache hits,
	// and a compile lists them for nothing. So the first call compiles, and the second collects the object.
	held := c.Object + ".held"
	receipt := p.scratch(store.Fingerprint(os.Getppid(), c.Flags, c.Source, filepath.Clean(c.Object)))
	if !c.Listing && os.Remove(receipt) == nil && os.Rename(held, c.Object) == nil {
		now := time.Now()
		return os.Chtimes(c.Object, now, now)
	}

	v, err := p.viewFor(c)
	if err != nil {
		return err
	}
	j := job{
		SchemaVersion: store.SchemaVersion, Dir: v.dir, Compiler: c.Compiler, Flags: v.relocateFlags(c.Flags),
		Source: v.relocate(c.Source), Object: c.Object, HIP: c.hip(), Precompiled: precompiled,
		Scratch: p.scratch(fmt.Sprint(os.Getpid())),
	}
	if isCXX(c.Source) && len(p.ForcedInclude) > 0 {
		// Without the folder for other languages, whose path would keep ccache from hitting in another work tree.
		j.Flags = append(j.Flags, "-include", forcedHeader)
	}
	j.Unit = store.Fingerprint(j.Source, v.relocate(filepath.Clean(c.Object)))[:16]
	if c.Listing {
		j.Object = held
	}
	j.Object = v.relocate(j.Object) // older releases of ccache hash its name
	defer os.Remove(j.depfile())
	how, err := p.throughCcache(ctx, j)
	if err != nil {
		return err
	}
	p.record(how)
	if c.Depfile != "" {
		if err := v.publishDepfile(j, c); err != nil {
			return err
		}
	}
	if c.Listing {
		return os.WriteFile(receipt, nil, 0o644)
	}
	return nil
}

func (v *view) publishDepfile(j job, c command) error {
	text, err := os.ReadFile(j.depfile())
	if err != nil {
		return err
	}
	files := parseDepfile(string(text))
	for i, file := range files {
		files[i] = v.restore(file)
	}
	os.Remove(c.Depfile) // ext4 starts writing a file to disk when it is overwritten in place
	return os.WriteFile(c.Depfile, formatDepfile(c.DepTarget, files), 0o644)
}

// isConfigureCheck recognises CMake's trial compiles, whose folders have random names and could never hit.
func isConfigureCheck(argv []string) bool {
	return slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, "CMakeFiles/cmTC_") })
}

// ours reports whether a compiler is the ROCm one that Install looked at, by whatever path.
func (p *plan) ours(compiler string) bool {
	if slices.Contains(p.Compilers, compiler) {
		return true
	}
	given, err := os.Stat(compiler)
	return err == nil && slices.ContainsFunc(p.Compilers, func(path string) bool {
		known, err := os.Stat(path)
		return err == nil && os.SameFile(given, known)
	})
}

// gccLike matches the compilers that take GCC's options. hipcc is not one: it has ours from its environment.
var gccLike = regexp.MustCompile(`(^|-)((amd)?clang(\+\+)?|g?cc|[gc]\+\+)(-[\d.]+)?$`)

// passOn runs a compile that the launcher does not take apart: one by another compiler, or in a form that only
// a Makefile writes. ccache can still serve it by its own rules.
func (p *plan) passOn(argv []string) error {
	if !gccLike.MatchString(filepath.Base(argv[0])) {
		return replace(argv, run.Environ())
	}
	argv = slices.Concat(argv, p.PrefixMaps)
	if slices.ContainsFunc(argv, isCXX) {
		argv = append(argv, p.ForcedInclude...)
	}
	if p.Ccache != nil && slices.Contains(argv, "-c") && !isConfigureCheck(argv) {
		argv = slices.Insert(argv, 0, p.Ccache.Path)
		return replace(argv, run.Environ().With(p.Ccache.sizeDefault()...))
	}
	return replace(argv, run.Environ())
}
