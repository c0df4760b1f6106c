package launcher

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/run"
)

// project hooks the launcher in as Paddle does, and has a third party that is a project of its own.
const project = `cmake_minimum_required(VERSION 3.18)
project(small CXX)
execute_process(COMMAND ccache -V OUTPUT_VARIABLE banner)
string(REGEX MATCH "[0-9]+" major ${banner})
set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ${CCACHE_PATH})
set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK ${CCACHE_PATH})
find_package(HIP MODULE REQUIRED)
list(PREPEND HIP_HIPCC_EXECUTABLE ${CCACHE_PATH})
set(HIP_CLANG_FLAGS -nogpuinc --offload-arch=gfx1151)
set(CMAKE_HIP_ARCHITECTURES OFF)
include_directories(${CMAKE_SOURCE_DIR})
hip_add_library(kernels SHARED kernel.cu host.cc)
hip_add_executable(tool EXCLUDE_FROM_ALL kernel.cu)
include(ExternalProject)
ExternalProject_Add(third SOURCE_DIR ${CMAKE_SOURCE_DIR}/third INSTALL_COMMAND ""
  CMAKE_ARGS -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CXX_COMPILER_FORCED=ON)
`

// build installs, configures and builds, and returns how many files were compiled or fetched from the cache.
func (w *tree) build() int {
	w.t.Helper()
	w.install()
	configure := slices.Concat(w.Setup.CMakeArgs, []string{
		"-GNinja", "-S", w.SourceDir, "-B", w.BuildDir, "-DCMAKE_CXX_COMPILER=" + w.ROCm.CXX,
		"-DCMAKE_MODULE_PATH=" + w.ROCm.HIPCMakeDir, "-DHIP_ROOT_DIR=" + w.ROCm.Root,
	})
	for _, args := range [][]string{configure, {"--build", w.BuildDir}} {
		if out, err := (run.Cmd{Name: "cmake", Args: args, Env: w.Setup.Env}).Output(w.t.Context()); err != nil {
			w.t.Fatalf("%v\n%s", err, out)
		}
	}
	stats := w.Setup.Stats()
	return stats.Hits + stats.Misses
}

// pathWithoutCcache is a folder with every program of PATH but ccache.
func pathWithoutCcache(t *testing.T) string {
	dir := t.TempDir()
	for _, from := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(from)
		for _, entry := range entries {
			if entry.Name() != "ccache" {
				_ = os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(dir, entry.Name())) // the first of a name wins
			}
		}
	}
	return dir
}

func TestWhatMakesNinjaRebuild(t *testing.T) {
	testenv.Tool(t, "cmake")
	testenv.Tool(t, "ninja")
	w := newTree(t, t.TempDir(), withEnv("PATH", pathWithoutCcache(t)))
	w.write(map[string]string{
		"CMakeLists.txt": project, "third/third.cc": "const char* Third() { return __FILE__; }\n",
		"third/CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(third CXX)\nadd_library(third third.cc)\n",
	})
	expect := func(what string, want int) {
		t.Helper()
		if got := w.build(); got != want {
			t.Fatalf("%s: %d compiles, want %d", what, got, want)
		}
	}
	expect("first build, with no ccache", 3)
	if !strings.Contains(strings.Join(w.Setup.Notes, ""), "ccache is not installed") {
		t.Errorf("notes: %q", w.Setup.Notes)
	}
	if strings.Contains(testenv.Read(t, w.BuildDir, "third-prefix/src/third-build/libthird.a"), w.WorkDir) {
		t.Error("the third party holds the work tree's path")
	}
	if rules := testenv.Read(t, w.BuildDir, "build.ninja"); strings.Contains(rules, "LAUNCHER = ") {
		t.Error("compiles are wrapped twice")
	}
	for _, rule := range []string{"CXX_SHARED_LIBRARY_LINKER", "HIP_EXECUTABLE_LINKER"} {
		if !regexp.MustCompile(rule + `.*\n(  .*\n)*  pool = link\n`).MatchString(testenv.Read(t, w.BuildDir, "build.ninja")) {
			t.Errorf("%s is not in the pool", rule)
		}
	}
	if !strings.Contains(testenv.Read(t, w.BuildDir, "CMakeFiles/rules.ninja"), "pool link\n  depth = 1\n") {
		t.Error("the pool does not hold one link")
	}

	w.Env["PATH"] = os.Getenv("PATH")
	w.DistccHosts = startWorker(t, w.ROCm.CXX).host
	testenv.Files(t, w.Setup.config.dir, map[string]string{plainName: "#!an older launcher"})
	expect("ccache, distcc and a new launcher", 0)
	w.DistccHosts = ""

	w.write(map[string]string{"device.h": "#define OFFSET 5\n"})
	expect("a header of the device pass", 1)
	w.PrecompiledHeaders = true
	expect("precompiled headers on", 2)
	w.write(map[string]string{"scale.h": "#define SCALE 5\n"})
	expect("a precompiled header", 2)
	w.PrecompiledHeaders = false
	expect("precompiled headers off", 2)
}
