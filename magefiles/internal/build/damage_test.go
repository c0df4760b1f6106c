package build

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel"
)

func TestDamageIsMendedWithTheLeastWork(t *testing.T) {
	testenv.Slow(t)
	m := newMachine(t)
	whole := m.build().Wheel
	inTree := func(name string) string { return filepath.Join(string(m.tree()), name) }
	// A power cut leaves a file with its time and without its content.
	empty := func(path string) func() {
		return func() {
			info, err := os.Stat(path)
			m.must(err)
			m.must(os.Truncate(path, 0))
			m.must(os.Chtimes(path, info.ModTime(), info.ModTime()))
		}
	}
	remove := func(path string) func() { return func() { m.must(os.RemoveAll(path)) } }
	postdate := func(path string) func() {
		return func() { m.must(os.Chtimes(path, time.Now().Add(time.Hour), time.Now().Add(time.Hour))) }
	}
	const kernel = "build/paddle/CMakeFiles/phi.dir/phi_generated_kernel.cu.o"
	for _, c := range []struct {
		name     string
		damage   func()
		inTree   bool // which only a build that has something to do would notice
		step     string
		compiled string
	}{
		{"a truncated wheel", func() { m.must(os.Truncate(whole.Wheel(), 1000)) }, false, "store wheel", ""},
		{"an emptied audit", empty(whole.Audit()), false, "audit", ""},
		{"an emptied wheel record", empty(filepath.Join(whole.Dir, "build.json")), false, "store wheel", ""},
		{"no patches", remove(whole.Patches()), false, "export patches", ""},
		{"an emptied prepare record", empty(m.tree().Record("prepare")), false, "apply recipe", ""},
		{"a record of null", func() {
			testenv.Files(t, inTree("records"), map[string]string{"prepare.json": "null", "local-work.json": "null"})
		},
			false, "apply recipe", ""},
		{"an emptied git index", empty(inTree("Paddle/.git/index")), false, "summarize", ""},
		{"an emptied object", empty(inTree(kernel)), true, "store wheel", "kernel.cu"},
		{"an emptied build.ninja", empty(inTree("build/build.ninja")), true, "store wheel", ""},
		{"an emptied CMakeCache.txt", empty(inTree("build/CMakeCache.txt")), true, "store wheel", ""},
		{"an emptied compiler record", empty(m.tree().Record("toolchain")), true, "drop all objects", "host.cc kernel.cu lib.c patched.cc"},
		{"a broken venv", remove(inTree("venv/bin")), true, "make venv", ""},
		{"a CMake file from the future", postdate(inTree("Paddle/CMakeLists.txt")), true, "store wheel", ""},
		{"an object from the future", postdate(inTree(kernel)), true, "store wheel", "kernel.cu"},
	} {
		c.damage()
		if c.inTree {
			m.must(os.Remove(whole.Wheel()))
		}
		r := m.try()
		var audit wheel.Report
		sum, _ := store.SHA256(whole.Wheel())
		if r.err != nil || !r.ran(c.step) || r.compiledOnce() != c.compiled || sum != whole.SHA256 ||
			store.ReadJSON(whole.Audit(), &audit) != nil || !store.Exists(filepath.Join(whole.Patches(), "series")) {
			t.Errorf("%s: %v. It ran %q and compiled %q:\n%s", c.name, r.err, r.steps, r.compiled, r.said)
		}
	}
}

func TestAMovedCacheKeepsItsWheelAndBuildsAgain(t *testing.T) {
	testenv.Slow(t)
	m := newMachine(t)
	first := m.build().Wheel
	moved := filepath.Join(m.dir, "moved")
	m.must(os.Rename(m.options.Settings.Cache, moved))
	m.options.Settings.Cache = moved
	if r := m.build(); r.ran("store wheel") || !strings.HasPrefix(r.Wheel.Wheel(), moved) {
		t.Errorf("it ran %q for %s", r.steps, r.Wheel.Wheel())
	}
	m.must(os.Remove(m.last.Wheel.Wheel()))
	if r := m.build(); r.Wheel.SHA256 != first.SHA256 {
		t.Errorf("the wheel is %+v:\n%s", r.Wheel.Identity, r.said)
	}
}
