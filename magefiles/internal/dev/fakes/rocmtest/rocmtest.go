// Package rocmtest gives tests a ROCm: the real one, or empty files with its names and places.
package rocmtest

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host/rocm"
)

// The flavours. Arch Linux has AMD's.
const (
	AMD     = "amd"
	TheRock = "therock"
	Fedora  = "fedora"
	Debian  = "debian"
)

// Real is this machine's ROCm, for a test that compiles with it.
func Real(t testing.TB) rocm.Install {
	t.Helper()
	testenv.Slow(t)
	install, err := rocm.Find(t.Context(), os.Getenv("ROCM_PATH"), "7.2.0")
	if err != nil || install.CXX == "" {
		testenv.Missing(t, "ROCm")
	}
	return install
}

// Write makes a whole install in root, with rocBLAS kernels for gfx1151 and gfx942, and returns root.
// Its compilers succeed without doing anything.
func Write(t testing.TB, root, flavour, version string) string {
	t.Helper()
	const program = "#!/bin/sh\n"
	numbers := strings.Split(version, ".")
	files := map[string]string{
		"bin/hipcc": program, "bin/rocminfo": program,
		"include/hip/hip_version.h": fmt.Sprintf("#define HIP_VERSION_MAJOR %s\n#define HIP_VERSION_MINOR %s\n"+
			"#define HIP_VERSION_PATCH 26015\n",
			numbers[0], numbers[1]),
		"include/hipblas-common/hipblas-common.h": "",
	}
	lib, llvm, clang, kernels := "lib", "lib/llvm", "amdclang", "rocblas/library/TensileLibrary_lazy_%s.dat"
	switch flavour {
	case AMD:
		files[".info/version"], files["amdgcn/bitcode/ocml.bc"] = version+"-43\n", ""
	case TheRock:
		files[".info/version"] = version + "\n"
		files["lib/rocm_sysdeps/lib/libz.so"], files["lib/llvm/amdgcn/bitcode/ocml.bc"] = "", ""
		kernels = "rocblas/library/%s/TensileLibrary_lazy_%[1]s.dat.zlib"
	case Fedora:
		lib, llvm, clang = "lib64", "lib64/rocm/llvm", "clang"
		files[llvm+"/lib/clang/20/lib/amdgcn/bitcode/ocml.bc"] = ""
	case Debian:
		lib, llvm, clang = "lib/x86_64-linux-gnu", "lib/llvm-21", "clang"
		kernels = "rocblas/5/library/TensileLibrary_lazy_%s.dat"
		files[llvm+"/lib/clang/21/amdgcn/bitcode/ocml.bc"], files["lib/llvm-23/bin/clang++"] = "", program
	}
	files[path.Join(llvm, "bin", clang)], files[path.Join(llvm, "bin", clang+"++")] = program, program
	for _, name := range []string{
		"libamdhip64.so", "libhsa-runtime64.so.1", "cmake/hip/FindHIP.cmake", fmt.Sprintf(kernels, "gfx1151"),
		fmt.Sprintf(kernels, "gfx942"),
	} {
		files[path.Join(lib, name)] = ""
	}
	files[path.Join(llvm, "lib/libomp.so")] = ""
	for _, library := range rocm.Libraries() {
		files["include/"+library.Header] = ""
		if library.Shared != "" {
			files[path.Join(lib, library.Shared)] = ""
		}
	}
	return testenv.Files(t, root, files)
}
