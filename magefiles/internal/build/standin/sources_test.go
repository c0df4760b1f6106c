package standin_test

import (
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/run"
)

// edit applies one group to a tree of these files, and checks that a second time changes nothing.
func edit(t *testing.T, group string, files map[string]string) (dir, status string) {
	t.Helper()
	dir = testenv.Files(t, t.TempDir(), files)
	facts := recipe.Facts{ROCm: "7.2.0", Targets: []string{"gfx942"}}
	status = must(realRecipe(t).Write(dir, facts, group))(t).Groups[0].Status
	if again := must(realRecipe(t).Write(dir, facts, group))(t).Groups[0].Status; again == recipe.Applies {
		t.Errorf("%s applies twice", group)
	}
	return dir, status
}

// The ways in which Paddle's other sources choose targets, cut down to what CMake can run as a script.
func TestTargetsReachTheFlagsOfOtherSources(t *testing.T) {
	const loop = "foreach(gpu IN LISTS NAME)\n  list(APPEND HIP_CLANG_FLAGS --offload-arch=${gpu})\nendforeach()\n"
	const branches = "if(ON)\n  # Instinct\n  list(APPEND NAME --offload-arch=gfx942)\nelse()\n" +
		"  list(APPEND NAME --offload-arch=gfx906) # a (b)\n  list(APPEND NAME --offload-arch=gfx926)\nendif()\n"
	named := func(text, name string) string { return strings.ReplaceAll(text, "NAME", name) }
	for source, c := range map[string]struct{ text, status string }{
		"develop": {named("set(NAME gfx926 CACHE STRING \"\")\n"+loop, "PADDLE_AMDGPU_TARGETS"), recipe.NotNeeded},
		"a fork for Radeon": {
			named("set(NAME gfx950 CACHE STRING \"\")\nif(DEFINED ENV{NAME})\n  set(NAME $ENV{NAME})\nendif()\n"+loop,
				"PADDLE_ROCM_OFFLOAD_ARCHS"), recipe.NotNeeded,
		},
		"AMD's fork": {named(branches, "HIP_HCC_FLAGS") + named(branches, "HIP_CLANG_FLAGS"), recipe.Applies},
	} {
		t.Run(source, func(t *testing.T) {
			dir, status := edit(t, "c02-gpu-targets", map[string]string{"cmake/hip.cmake": "cmake_minimum_required(VERSION 3.18)\n" +
				"set(HIP_CLANG_FLAGS ${HIP_CXX_FLAGS})\n" + c.text + "message(STATUS \"${HIP_CLANG_FLAGS}\")\n"})
			stale := run.Environ().With("PADDLE_ROCM_OFFLOAD_ARCHS", "gfx1030", "AMDGPU_TARGETS", "gfx1030")
			args, env := cmake.TargetSettings([]string{"gfx90a:xnack-", "gfx950"}, stale)
			command := run.Cmd{Name: testenv.Tool(t, "cmake"), Args: append(args, "-P", "cmake/hip.cmake"), Dir: dir, Env: env}
			if got := must(command.Output(t.Context()))(t); status != c.status || got != "-- --offload-arch=gfx90a:xnack-;--offload-arch=gfx950" {
				t.Errorf("status %s, flags %q", status, got)
			}
		})
	}
}

func TestWarpRepairEndsEveryPatchCommand(t *testing.T) {
	const text = `set(COMMAND patch -p1 < patches/warprnnt/CMakeLists.txt.rocm.patch && cp patches/hip.cmake.rocm70 cmake/hip.cmake)
set(COMMAND patch -p1 < patches/warprnnt/CMakeLists.txt.rocm.patch)
set(COMMAND patch -p1 < patches/warprnnt/hip.cmake.patch)
set(OTHER patch -p1 < patches/warprnnt/CMakeLists.txt.cuda.patch)
`
	dir, _ := edit(t, "c03-warp-libraries", map[string]string{"cmake/external/warprnnt.cmake": text})
	if got := testenv.Read(t, dir, "cmake/external/warprnnt.cmake"); strings.Count(got, "warp_rocm.cmake)") != 3 ||
		!strings.HasSuffix(got, "cuda.patch)\n") {
		t.Errorf("the commands became:\n%s", got)
	}
	testenv.Files(t, dir, map[string]string{"unknown.cmake": "enable_language(HIP)\n"})
	err := run.Command(testenv.Tool(t, "cmake"), "-DHIP_CMAKE="+filepath.Join(dir, "unknown.cmake"),
		"-P", filepath.Join(dir, "patches/warp_rocm.cmake")).Run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "find_package(HIP") {
		t.Errorf("a hip.cmake of another shape gave %v", err)
	}
}

func TestGroupsForOtherSources(t *testing.T) {
	const cupti = "if(EXISTS cuda)\n  set(ROCM_CUDA_DIR cuda)\nelse()\n" +
		"  message(\n    FATAL_ERROR\n      \"CUPTI not found under ${ROCM_PATH}/cuda\"\n  )\nendif()\n"
	for _, c := range []struct{ group, file, text, status string }{
		{"c01-rocm-layout", "cmake/hip.cmake", "set(CMAKE_MODULE_PATH \"${ROCM_PATH}/lib/cmake/hip\")\n", recipe.NotNeeded},
		{"no-flashattn", "cmake/third_party.cmake", "if(WITH_ROCM AND NOT ROCM_6)\n  include(external/flashattn)\nendif()\n", recipe.NotNeeded},
		{"no-cupti", "cmake/cupti.cmake", "set(CUPTI_ROOT /usr)\n", recipe.NotNeeded},
		{"no-cupti", "cmake/cupti.cmake", cupti, recipe.Applies},
	} {
		dir, status := edit(t, c.group, map[string]string{c.file: c.text})
		if status != c.status {
			t.Errorf("%s is %s on:\n%s", c.group, status, c.text)
		}
		if status == recipe.Applies {
			must(run.Command(testenv.Tool(t, "cmake"), "-P", filepath.Join(dir, c.file)).Output(t.Context()))(t)
		}
	}
}
