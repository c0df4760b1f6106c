// Package wavesim runs Paddle's kernels on a simulator of waves of 32 and of 64 lanes. The simulator is in testdata
// and the tests; docs/wave-size.md describes it. The package exports the headers that the scanner's tests use too.
package wavesim

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/store"
)

// A GPU of each width.
const (
	Radeon   = "gfx1151"
	Instinct = "gfx942"
)

// Headers are Paddle's real ones, copied from its wheel, with the groups that make them compile and no wave group.
// Beside them are the stand-in's versions of the .cu files that wave groups edit.
type Headers struct {
	Dir    string
	Recipe *recipe.Recipe
	Waves  []string // the required wave groups
	CU     []string // the others, which edit .cu files
}

// PatchesDir is the project's recipe.
func PatchesDir() string { return filepath.Join(testenv.Root(), "patches") }

// StandinDir holds the stand-in's own files.
func StandinDir() string { return filepath.Join(testenv.Root(), "magefiles", "testdata", "standin") }

// StandinFiles are those that the skippable wave groups edit. A required group may edit only what the wheel ships.
func StandinFiles(loaded *recipe.Recipe) []string {
	var files []string
	for _, group := range loaded.Groups {
		if strings.HasPrefix(group.Name, "wave-") && group.Level != recipe.Required {
			files = append(files, group.Paths()...)
		}
	}
	return files
}

// Facts describe a build for one GPU.
func Facts(target string) recipe.Facts {
	return recipe.Facts{Paddle: "3.3.1", ROCm: "7.2.0", Targets: []string{target}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// CopyHeaders copies them from include, which is the fixture paddle-include.
func CopyHeaders(t *testing.T, include string) Headers {
	t.Helper()
	loaded, err := recipe.Load(PatchesDir())
	check(t, err)
	h := Headers{Dir: t.TempDir(), Recipe: loaded}
	check(t, os.CopyFS(filepath.Join(h.Dir, "paddle"), os.DirFS(filepath.Join(include, "paddle"))))
	for _, file := range StandinFiles(loaded) {
		check(t, store.Write(filepath.Join(h.Dir, file), []byte(testenv.Read(t, StandinDir(), file)), 0o644))
	}
	var others []string
	for _, group := range loaded.Groups {
		wave, required := strings.HasPrefix(group.Name, "wave-"), group.Level == recipe.Required
		switch {
		case wave && required:
			h.Waves = append(h.Waves, group.Name)
		case wave:
			h.CU = append(h.CU, group.Name)
		case required && len(h.Waves) == 0:
			others = append(others, group.Name)
		}
	}
	_, err = loaded.Write(h.Dir, Facts(Radeon), others...)
	check(t, err)
	return h
}

// EditedFiles are those that a wave group changes.
func (h Headers) EditedFiles() []string {
	var files []string
	for _, group := range h.Recipe.Groups {
		if strings.HasPrefix(group.Name, "wave-") {
			for _, edit := range group.Edits {
				files = append(files, edit.Files...)
			}
		}
	}
	return files
}

// Overlay makes a folder to put first on the include path. It holds the files that the wave groups touch, with only
// the given groups applied.
func (h Headers) Overlay(t *testing.T, target string, groups ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range h.EditedFiles() {
		check(t, store.Write(filepath.Join(dir, file), []byte(testenv.Read(t, h.Dir, file)), 0o644))
	}
	if len(groups) > 0 {
		_, err := h.Recipe.Write(dir, Facts(target), groups...)
		check(t, err)
	}
	return dir
}
