package wavescan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/dev/fakes/rocmtest"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// A GPU of each width.
const (
	radeon   = "gfx1151"
	instinct = "gfx942"
)

// headers are Paddle's real ones, copied from its wheel, with the groups that make them compile and no wave group.
// Beside them are the stand-in's versions of the .cu files that wave groups edit.
type headers struct {
	dir    string
	recipe *recipe.Recipe
	waves  []string // the required wave groups
	cu     []string // the others, which edit .cu files
	rocm   rocm.Install
}

func patchesDir() string { return filepath.Join(testenv.Root(), "patches") }

func standinDir() string { return filepath.Join(testenv.Root(), "magefiles", "testdata", "standin") }

// standinFiles are those that the skippable wave groups edit. A required group may edit only what the wheel ships.
func standinFiles(loaded *recipe.Recipe) []string {
	var files []string
	for _, group := range loaded.Groups {
		if strings.HasPrefix(group.Name, "wave-") && group.Level != recipe.Required {
			files = append(files, group.Paths()...)
		}
	}
	return files
}

func facts(target string) recipe.Facts {
	return recipe.Facts{Paddle: "3.3.1", ROCm: "7.2.0", Targets: []string{target}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func copyHeaders(t *testing.T) headers {
	t.Helper()
	loaded, err := recipe.Load(patchesDir())
	check(t, err)
	h := headers{dir: t.TempDir(), recipe: loaded}
	check(t, os.CopyFS(filepath.Join(h.dir, "paddle"), os.DirFS(filepath.Join(testenv.Fixture(t, "paddle-include"), "paddle"))))
	for _, file := range standinFiles(loaded) {
		check(t, store.Write(filepath.Join(h.dir, file), []byte(testenv.Read(t, standinDir(), file)), 0o644))
	}
	var others []string
	for _, group := range loaded.Groups {
		switch wave, required := strings.HasPrefix(group.Name, "wave-"), group.Level == recipe.Required; {
		case wave && required:
			h.waves = append(h.waves, group.Name)
		case wave:
			h.cu = append(h.cu, group.Name)
		case required && len(h.waves) == 0:
			others = append(others, group.Name)
		}
	}
	_, err = loaded.Write(h.dir, facts(radeon), others...)
	check(t, err)
	return h
}

// compilableHeaders also finds the ROCm to compile them with.
func compilableHeaders(t *testing.T) headers {
	t.Helper()
	install := rocmtest.Real(t)
	h := copyHeaders(t)
	h.rocm = install
	return h
}

// editedFiles are those that a wave group changes.
func (h headers) editedFiles() []string {
	var files []string
	for _, group := range h.recipe.Groups {
		if strings.HasPrefix(group.Name, "wave-") {
			for _, edit := range group.Edits {
				files = append(files, edit.Files...)
			}
		}
	}
	return files
}

// overlay makes a folder to put first on the include path. It holds the files that the wave groups touch, with only
// the given groups applied.
func (h headers) overlay(t *testing.T, target string, groups ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range h.editedFiles() {
		check(t, store.Write(filepath.Join(dir, file), []byte(testenv.Read(t, h.dir, file)), 0o644))
	}
	if len(groups) > 0 {
		_, err := h.recipe.Write(dir, facts(target), groups...)
		check(t, err)
	}
	return dir
}

// flags are what any file that includes Paddle's HIP headers needs. None concerns the wave size.
func (h headers) flags(t *testing.T) []string {
	t.Helper()
	return []string{
		"-std=c++17", "-w", "-DNDEBUG", "-DPADDLE_WITH_HIP", "-DPADDLE_USE_OPENBLAS", "-D__HIP_PLATFORM_AMD__", "-D__HIP_PLATFORM_HCC__",
		"-I", h.dir, "-I", testenv.Fixture(t, "eigen"), "-I", testdata("sim"), "-idirafter", filepath.Join(h.rocm.Root, "include"),
		"-I", filepath.Join(testenv.Fixture(t, "paddle-include"), "third_party", "install", "onednn", "include"),
		"-I", filepath.Join(standinDir(), "third_party"), "-I", filepath.Join(standinDir(), "downloads"), // glog and cblas.h
	}
}

func testdata(path ...string) string {
	return filepath.Join(testenv.Root(), "magefiles", "internal", "build", "wavescan", "testdata", filepath.Join(path...))
}

func output(t *testing.T, program string, args ...[]string) string {
	t.Helper()
	out, err := run.Command(program, slices.Concat(args...)...).Output(t.Context())
	check(t, err)
	return out
}

func TestCUDABranchesAreUntouched(t *testing.T) {
	t.Parallel()
	cudaOnly := func(source string) (lines []string) {
		var open branches
		for line := range strings.Lines(bareCode(source)) {
			if open.follow(line); !open.compiled() {
				lines = append(lines, line)
			}
		}
		return lines
	}
	h := copyHeaders(t)
	edited, seen := h.overlay(t, instinct, slices.Concat(h.waves, h.cu)...), 0
	for _, file := range h.editedFiles() {
		before := cudaOnly(testenv.Read(t, h.dir, file))
		if seen += len(before); !slices.Equal(before, cudaOnly(testenv.Read(t, edited, file))) {
			t.Errorf("a CUDA branch of %s has changed", file)
		}
	}
	if seen == 0 {
		t.Error("no CUDA branch was compared")
	}
}
