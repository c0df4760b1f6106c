package cmake_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/dev/fakes/rocmtest"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

func TestToolchainKeepsAMDsLayoutOnTheReferencePath(t *testing.T) {
	install := rocm.Install{
		Root: "/r", Layout: rocm.AMD, ClangDir: "/r/llvm/bin", CC: "/r/llvm/bin/amdclang", CXX: "/r/llvm/bin/amdclang++",
		Hipcc: "/r/bin/hipcc", HIPCMakeDir: "/r/lib/cmake/hip",
	}
	dir := filepath.Join(t.TempDir(), "unused")
	args, env, err := cmake.Toolchain(install, dir, run.Env{"CXX": "g++", "HIP_CLANG_PATH": "/old/llvm/bin", "HOME": "/h"})
	wantArgs := []string{"-DCMAKE_C_COMPILER=/r/llvm/bin/amdclang", "-DCMAKE_CXX_COMPILER=/r/llvm/bin/amdclang++"}
	wantEnv := run.Env{"ROCM_PATH": "/r", "HIP_PATH": "/r", "CC": install.CC, "CXX": install.CXX, "HOME": "/h"}
	if err != nil || !reflect.DeepEqual(args, wantArgs) || !reflect.DeepEqual(env, wantEnv) || store.Exists(dir) {
		t.Errorf("got %v, %v, %v", args, env, err)
	}

	install.HIPCMakeDir = ""
	if _, _, err := cmake.Toolchain(install, dir, nil); err == nil || !strings.Contains(err.Error(), "has no FindHIP.cmake") {
		t.Errorf("a ROCm without FindHIP gave %v", err)
	}
}

// Like warp-ctc, this project gets no argument. A program, unlike a library, is linked through FindHIP's helper.
func TestToolchainEnvironmentAloneLinksAHIPProgram(t *testing.T) {
	install := rocmtest.Real(t)
	dir := testenv.Files(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.10)
project(nested CXX)
list(APPEND CMAKE_MODULE_PATH $ENV{ROCM_PATH}/lib/cmake/hip)
find_package(HIP REQUIRED)
set(CMAKE_HIP_ARCHITECTURES gfx1151)
hip_add_executable(program main.cu CLANG_OPTIONS --offload-arch=gfx1151)
`,
		"main.cu": "#include <hip/hip_runtime.h>\n__global__ void kernel(float* x) { *x = sinf(*x); }\nint main() {}\n",
	})
	_, env, err := cmake.Toolchain(install, filepath.Join(dir, "toolchain"), run.Environ())
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"-S", ".", "-B", "out", "-G", "Ninja"}, {"--build", "out"}} {
		if out, err := (run.Cmd{Name: testenv.Tool(t, "cmake"), Args: args, Dir: dir, Env: env}).Output(t.Context()); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	if !strings.Contains(testenv.Read(t, dir, "out/program"), "amdhsa--gfx1151") {
		t.Error("the program has no code for gfx1151")
	}
}
