package diagnose

import (
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
)

const flashStamps = "third_party/flashattn_hip/src/extern_flashattn-stamp/"

// The logs are of an ExternalProject that is set up as Paddle's is, under CMake 3.31, Ninja 1.13 and ROCm 7.2's hipcc.
func TestFlashAttentionIsNamedForEachOfItsSteps(t *testing.T) {
	for name, want := range map[string][2]string{
		"repository": {"flash-attention", "does not exist"},
		"branch":     {"flash-attention", "invalid reference: gone"},
		"offline":    {"flash-attention network", "unable to access"},
		"archive":    {"flash-attention network", "download"},
		"configure":  {"flash-attention", "architecture: gfx928"},
		"compile":    {"flash-attention", "__builtin_hygon_mmac"},
		"stamps":     {"flash-attention", "architecture: gfx928"},

		flashStamps + "extern_flashattn-configure-err": {"flash-attention", "architecture: gfx928"},
	} {
		r, err := File(t.Context(), filepath.Join("testdata", "flashattn", name+".log"), Options{})
		if err != nil || kinds(r) != want[0] {
			t.Errorf("%s: got %+v, %v; want %q", name, r, err, want[0])
			continue
		}
		if text := r.Summary("x") + r.Grouped(); !strings.Contains(r.Findings[0].Line, want[1]) ||
			!strings.Contains(text, "PATCHES_ENABLE=no-flashattn") || strings.Contains(text, "AMDGPU_TARGETS") {
			t.Errorf("%s: want %q, got\n%s", name, want[1], text)
		}
	}
}

func TestAStepRuleTakesOnlyItsOwnStepsErrors(t *testing.T) {
	configure := testenv.Read(t, "testdata", "flashattn", "configure.log")
	compile := testenv.Read(t, "testdata", "flashattn", "compile.log")
	instead := func(message string) string {
		return strings.ReplaceAll(compile, "error: use of undeclared identifier", message)
	}
	own := failed("phi.o", "clang++: error: unsupported HIP gpu architecture: gfx928")
	for name, c := range map[string]struct{ log, kinds string }{
		"Paddle's own file":         {own + stop, "unknown-target"},
		"Paddle's, then the step":   {own + configure, "unknown-target flash-attention"},
		"the step, then Paddle's":   {strings.TrimSuffix(configure, stop) + own + stop, "flash-attention unknown-target"},
		"its build, then Paddle's":  {strings.TrimSuffix(compile, stop) + own + stop, "flash-attention unknown-target"},
		"a full disk":               {instead("error: No space left on device"), "disk-full"},
		"no memory":                 {instead("error: unable to execute command: Killed"), "out-of-memory"},
		"a build without it passes": {configure + "[1/2] Building a.o\n[2/2] Linking\n", ""},
		"stamp logs that are gone":  {testenv.Read(t, "testdata", "flashattn", "stamps.log"), "flash-attention"},
		"a download while Paddle is configured": {
			"CMake Error at cmake/external/flashattn.cmake:9 (message):\n  Problem extracting tar\n", "flash-attention network",
		},
	} {
		r := Text(c.log)
		if kinds(r) != c.kinds || strings.Contains(c.kinds, "unknown-target") != strings.Contains(r.Grouped(), "c02-gpu-targets") {
			t.Errorf("%s: got %+v, want %q", name, r.Findings, c.kinds)
		}
	}
}
