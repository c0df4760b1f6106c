package detect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/run"
	"model-paddle/magefiles/internal/version"
)

// Parsing HIP's C++ headers takes seconds, and is alike for every target. So headers checks them once,
// and the file that is compiled and linked for each target does without them (-nogpuinc).
const (
	kernelSource = `#include <hip/hip_runtime_api.h>
__attribute__((global)) void fill(int *out) { *out = 1; }
int main() { fill<<<1, 1>>>(nullptr); return hipDeviceSynchronize() != hipSuccess; }
`
	hipSource       = "#include <hip/hip_runtime.h>\n"
	libstdcxxSource = "#include <new>\nint main() { delete new int; }\n"
	openMPSource    = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"
)

// compiles builds one HIP program for each target. It does not run them.
func (in inspector) compiles(ctx context.Context) []Check {
	targets := in.livingTargets()
	if in.install.Hipcc == "" {
		return nil
	}
	checks := make([]Check, len(targets))
	var group sync.WaitGroup
	for i, target := range targets {
		group.Go(func() {
			err := in.compile(ctx, in.install.Hipcc, "probe.hip", kernelSource, "-nogpuinc", "--offload-arch="+target)
			checks[i] = judge("HIP compile "+target, "compiled and linked", err, hipPackage(in.install))
			if err != nil && strings.Contains(err.Error(), target) {
				checks[i].lacks = nil
				checks[i].Fix = fmt.Sprintf("Correct %s in %s, or install a ROCm that knows %s", targetsKey, in.settings.Where(targetsKey), target)
			}
		})
	}
	group.Wait()
	return checks
}

// headers asks ROCm's own clang, which may not look where gcc does.
func (in inspector) headers(ctx context.Context) []Check {
	if in.install.CXX == "" || in.install.Hipcc == "" {
		return nil
	}
	var cxx, openMP, hip error
	var group sync.WaitGroup
	group.Go(func() { cxx = in.compile(ctx, in.install.CXX, "probe.cc", libstdcxxSource) })
	group.Go(func() { openMP = in.compile(ctx, in.install.CXX, "probe.cc", openMPSource, "-fopenmp") })
	// The host pass needs no particular target, but without one hipcc would ask the GPU.
	hip = in.compile(ctx, in.install.Hipcc, "probe.hip", hipSource, "--offload-arch=gfx1100", "--cuda-host-only", "-fsyntax-only", "-c")
	group.Wait()

	checks := []Check{judge("libstdc++ headers", "found by ROCm's clang", cxx, in.libstdcxxPackage())}
	if checks[0].Critical {
		return checks // the others fail for the same reason
	}
	llvm := version.Numeric(filepath.Base(filepath.Dir(in.install.ClangDir)))
	return append(checks,
		judge("OpenMP", "found by ROCm's clang", openMP, rocmPart(in.install,
			requirement{"OpenMP for ROCm's clang", "openmp-extras-dev", "openmp-extras-devel", "openmp", "openmp-extras-devel"},
			requirement{apt: "libomp-" + llvm + "-dev", dnf: "rocm-omp-devel", zypper: "libomp-devel"}, "amdrocm-core-sdk")),
		judge("HIP headers", "parsed", hip, hipPackage(in.install)))
}

// libstdcxxPackage names the newest GCC's, which is the one that clang selects even when it has no C++ headers.
func (in inspector) libstdcxxPackage() requirement {
	need := requirement{"g++ and libstdc++'s headers", "g++", "gcc-c++", "gcc", "gcc-c++"}
	if dirs, _ := filepath.Glob(filepath.Join(in.top, "usr/lib/gcc/*-linux-gnu/[0-9]*")); len(dirs) > 0 {
		newest := slices.MaxFunc(dirs, func(a, b string) int { return version.Compare(filepath.Base(a), filepath.Base(b)) })
		need.apt = fmt.Sprintf("g++ libstdc++-%d-dev", version.Major(filepath.Base(newest)))
	}
	return need
}

// compile builds one file in a scratch folder, in the build's environment.
func (in inspector) compile(ctx context.Context, compiler, file, source string, flags ...string) error {
	dir, err := os.MkdirTemp("", "model-paddle-detect-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, file), []byte(source), 0o644); err != nil {
		return err
	}
	env := host.Host{}.RuntimeEnv(in.env, in.install, nil).With("TMPDIR", dir)
	return run.Cmd{Name: compiler, Args: append(flags, "-O0", file, "-o", "probe"), Dir: dir, Env: env}.Run(ctx)
}

func judge(name, success string, err error, what requirement) Check {
	failure, ran := errors.AsType[*run.Error](err)
	switch {
	case err == nil:
		return pass(name, success)
	case errors.Is(err, context.DeadlineExceeded):
		return tooSlow(name)
	case !ran:
		return fail(name, err.Error(), "Check that the compiler can be started, and that TMPDIR is a folder with room")
	}
	detail := failure.Name + ": " + failure.Status
	for line := range strings.Lines(failure.Stderr) {
		if detail = strings.TrimSpace(line); strings.Contains(line, "error") {
			break
		}
	}
	return require(name, false, "", detail, what)
}

func tooSlow(name string) Check {
	return warn(name, "not known: no answer in time", "The host is busy or its disk is slow. Run `go tool mage detect` again")
}
