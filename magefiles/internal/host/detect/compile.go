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
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/version"
)

// Parsing HIP's C++ headers takes seconds, and is alike for every target. So headers checks them once,
// and the file that is compiled and linked for each target does without them (-nogpuinc).
const (
	kernelSource = `#include <hip/hip_runtime_api.h>
__attribute__((global)) void fill(int *out) { *out = 1; }
int main() { fill<<<1, 1>>>(nullptr); return hipDeviceSynchronize() != hipSuccess; }
`
	// From libstdc++ 14 on, these two assert through a host function, which an older clang refuses in GPU code.
	hipSource = `#include <hip/hip_runtime.h>
#include <algorithm>
#include <array>
#include <cstdint>
__global__ void limit(std::uint8_t *out, int at) {
  std::array<int, 2> bounds{0, 255};
  *out = std::clamp(at, bounds[0], bounds[at & 1]);
}
`
	libstdcxxSource = "#include <cstdint>\n#include <new>\nint main() { delete new std::uint8_t; }\n"
	openMPSource    = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"
)

// compiles builds one HIP program for each target. It does not run them.
func (in inspector) compiles(ctx context.Context) []Check {
	targets := in.supportedTargets()
	if in.install.Hipcc == "" {
		return nil
	}
	checks := make([]Check, len(targets))
	var group sync.WaitGroup
	for i, target := range targets {
		group.Go(func() {
			err := in.compile(ctx, in.install.Hipcc, "probe.hip", kernelSource, "-nogpuinc", "-O0",
				"--offload-arch="+target)
			checks[i] = compileCheck("HIP compile "+target, "compiled and linked", err, hipPackage(in.install))
			if err != nil && strings.Contains(err.Error(), target) {
				checks[i].lacks = nil
				checks[i].Fix = fmt.Sprintf("Correct %s in %s, or install a ROCm that knows %s", targetsKey,
					in.settings.Where(targetsKey), target)
			}
		})
	}
	group.Wait()
	return checks
}

// headers checks that ROCm's clang finds libstdc++'s, OpenMP's and HIP's headers. It may not look where gcc does.
func (in inspector) headers(ctx context.Context) []Check {
	if in.install.CXX == "" || in.install.Hipcc == "" {
		return nil
	}
	var cxx, openMP, hip error
	var group sync.WaitGroup
	group.Go(func() { cxx = in.compile(ctx, in.install.CXX, "probe.cc", libstdcxxSource) })
	group.Go(func() { openMP = in.compile(ctx, in.install.CXX, "probe.cc", openMPSource, "-fopenmp") })
	// Without a target, hipcc would ask the GPU for one. Without -O2, libstdc++ would assert more than in a build.
	hip = in.compile(ctx, in.install.Hipcc, "probe.hip", hipSource,
		"--offload-arch=gfx1100", "--cuda-device-only", "-std=c++17", "-O2", "-fsyntax-only", "-c")
	group.Wait()

	checks := []Check{in.libstdcxxCheck(cxx, hip)}
	if checks[0].Critical {
		return checks // the others fail for the same reason
	}
	llvm := version.Numeric(filepath.Base(filepath.Dir(in.install.ClangDir)))
	return append(checks,
		compileCheck("OpenMP", "found by ROCm's clang", openMP, rocmPart(in.install,
			requirement{"OpenMP for ROCm's clang", "openmp-extras-dev", "openmp-extras-devel", "openmp",
				"openmp-extras-devel"},
			requirement{apt: "libomp-" + llvm + "-dev", dnf: "rocm-omp-devel", zypper: "libomp-devel"},
			"amdrocm-core-sdk")),
		compileCheck("HIP headers", "parsed", hip, hipPackage(in.install)))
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
	args := append(flags, file, "-o", "probe")
	return run.Cmd{Name: compiler, Args: args, Dir: dir, Env: env}.Run(ctx)
}

// compileCheck turns a test compile's result into a check. If the compiler refused, what is the package to install.
func compileCheck(name, success string, err error, what requirement) Check {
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
		detail = strings.TrimSpace(line)
		if strings.Contains(line, "error") {
			break
		}
	}
	return require(name, false, "", detail, what)
}

func tooSlow(name string) Check {
	return warn(name, "not known: no answer in time",
		"The host is busy or its disk is slow. Run "+self.Command("detect")+" again")
}

const (
	// oldLibstdcxx is the newest that every ROCm's clang accepts in GPU code, and the reference build's.
	oldLibstdcxx = 13
	// rocmForAnyLibstdcxx is the oldest ROCm whose clang is known to accept later ones.
	rocmForAnyLibstdcxx = "7.2"
)

// libstdcxxCheck tells missing headers from ones that are too new, by the errors of the C++ and the HIP test program.
func (in inspector) libstdcxxCheck(cxx, hip error) Check {
	const name = "libstdc++ headers"
	if cxx == nil && hip != nil && strings.Contains(hip.Error(), "__glibcxx_assert_fail") {
		tooNew := fail(name, "too new for this ROCm's clang, which refuses std::clamp in GPU code", "")
		return in.selectOldLibstdcxx(tooNew)
	}
	// clang selects the newest GCC's, even when that has no C++ headers.
	need := requirement{"g++ and libstdc++'s headers", "g++", "gcc-c++", "gcc", "gcc-c++"}
	newest := version.Major(filepath.Base(in.newestGCC()))
	if newest > 0 {
		need.apt = fmt.Sprintf("g++ libstdc++-%d-dev", newest)
	}
	check := compileCheck(name, "found by ROCm's clang", cxx, need)
	if check.lacks != nil && newest > oldLibstdcxx && version.Compare(in.install.Version, rocmForAnyLibstdcxx) < 0 {
		return in.selectOldLibstdcxx(check)
	}
	return check
}

// selectOldLibstdcxx adds the fix of using GCC 13's headers. Unlike CXXFLAGS, CCC_OVERRIDE_OPTIONS reaches every call
// of clang, a third party's too.
func (in inspector) selectOldLibstdcxx(check Check) Check {
	check.lacks = &requirement{about: "GCC 13's libstdc++ headers", apt: "libstdc++-13-dev",
		zypper: "libstdc++6-devel-gcc13"}
	gccDirs := "/usr/lib/gcc/x86_64-linux-gnu"
	if newest := in.newestGCC(); newest != "" {
		gccDirs = filepath.Join("/", strings.TrimPrefix(filepath.Dir(newest), in.top))
	}
	check.Fix = fmt.Sprintf("Then select them: export CCC_OVERRIDE_OPTIONS='#^--gcc-install-dir=%s/%d'\n"+
		"Or install ROCm %s", gccDirs, oldLibstdcxx, rocmForAnyLibstdcxx)
	return check
}

// newestGCC is the folder of the newest GCC's own files, or "".
func (in inspector) newestGCC() string {
	dirs, _ := filepath.Glob(filepath.Join(in.top, "usr/lib*/gcc/*-linux*/[0-9]*"))
	if len(dirs) == 0 {
		return ""
	}
	return slices.MaxFunc(dirs, func(a, b string) int { return version.Compare(filepath.Base(a), filepath.Base(b)) })
}
