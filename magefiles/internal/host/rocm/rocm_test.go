package rocm_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/fakes/rocmtest"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/version"
)

func TestSyntheticLayouts(t *testing.T) {
	for _, c := range []struct {
		flavour, given, version  string
		layout                   rocm.Layout
		cxx, cmake, lib, bitcode string
	}{
		{rocmtest.AMD, "7.2.0", "7.2.0", rocm.AMD, "lib/llvm/bin/amdclang++", "lib/cmake/hip", "lib", ""},
		{rocmtest.TheRock, "7.14.1", "7.14.1", rocm.TheRock, "lib/llvm/bin/amdclang++", "lib/cmake/hip", "lib", "lib/llvm/amdgcn/bitcode"},
		{rocmtest.Fedora, "7.1.1", "7.1", rocm.Distribution, "lib64/rocm/llvm/bin/clang++", "lib64/cmake/hip", "lib64",
			"lib64/rocm/llvm/lib/clang/20/lib/amdgcn/bitcode"},
		{rocmtest.Debian, "7.0.2", "7.0", rocm.Distribution, "lib/llvm-21/bin/clang++", "lib/x86_64-linux-gnu/cmake/hip", "lib/x86_64-linux-gnu",
			"lib/llvm-21/lib/clang/21/amdgcn/bitcode"},
	} {
		root := rocmtest.Write(t, filepath.Join(t.TempDir(), "my [é] rocm*"), c.flavour, c.given)
		in, err := rocm.Find(t.Context(), root+"/", "7.2.0")
		if err != nil {
			t.Fatal(err)
		}
		got := strings.ReplaceAll(strings.Join([]string{in.Version, string(in.Layout), in.CXX, in.HIPCMakeDir, in.LibDirs[0],
			in.Bitcode}, " "), root+"/", "")
		if want := strings.Join([]string{c.version, string(c.layout), c.cxx, c.cmake, c.lib, c.bitcode}, " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", c.flavour, got, want)
		}
		if targets := in.BLASTargets(""); !slices.Equal(targets, []string{"gfx1151", "gfx942"}) {
			t.Errorf("%s: rocBLAS targets %q", c.flavour, targets)
		}
	}
}

func TestFindAtAPath(t *testing.T) {
	dir := testenv.Files(t, t.TempDir(), map[string]string{
		"any name/.info/version": "\ufeff7.2.1-7\r\n", "stub/lib/librocdxg.so": "", "a:b/.info/version": "7.2.0",
		"outer/core-7.14/.info/version": "7.14.1",
	})
	for name, want := range map[string]string{"any name": "7.2.1", "outer": "7.14.1"} {
		if in, err := rocm.Find(t.Context(), filepath.Join(dir, name), "7.2.0"); err != nil || in.Version != want {
			t.Errorf("%s: %+v, %v", name, in, err)
		}
	}
	if _, err := rocm.Find(t.Context(), filepath.Join(dir, "stub"), ""); !errors.Is(err, rocm.ErrNotFound) {
		t.Errorf("what an upgrade left behind: %v", err)
	}
	if _, err := rocm.Find(t.Context(), filepath.Join(dir, "a:b"), ""); err == nil {
		t.Error("accepted a folder that no search path can hold")
	}
}

func TestSearch(t *testing.T) {
	top, env := t.TempDir(), run.Env{}
	expect := func(prefer, want string) {
		t.Helper()
		if in, err := rocm.Search(top, env, prefer); err != nil || in.Root != filepath.Join(top, want) {
			t.Errorf("preferring %s: %s, %v; want %s", prefer, in.Root, err, want)
		}
	}
	if _, err := rocm.Search(top, env, "7.2.0"); !errors.Is(err, rocm.ErrNotFound) {
		t.Fatal(err)
	}
	rocmtest.WritePip(t, filepath.Join(top, "venv"), "7.10.0")
	env["PATH"] = filepath.Join(top, "venv/bin")
	expect("7.2.0", "venv/lib/python3.12/site-packages/_rocm_sdk_devel")

	for _, v := range []string{"6.4.3", "7.2.1", "7.9.0", "7.14.0"} {
		rocmtest.Write(t, filepath.Join(top, "opt/rocm-"+v), rocmtest.AMD, v)
	}
	testenv.Files(t, top, map[string]string{"opt/rocm-7.2.0/.info/version": "7.2.0"})
	expect("7.2.0", "opt/rocm-7.2.1") // the exact one has no compiler
	expect("6.4", "opt/rocm-6.4.3")
	expect("7.1", "opt/rocm-7.14.0")
	if err := os.Symlink("rocm-7.9.0", filepath.Join(top, "opt/rocm")); err != nil {
		t.Fatal(err)
	}
	expect("7.1", "opt/rocm-7.9.0")
	rocmtest.Write(t, filepath.Join(top, "opt/rocm-7.2.0/core-10.0"), rocmtest.TheRock, "10.0.0")
	expect("10.0", "opt/rocm-7.2.0/core-10.0")
}

func TestRealInstall(t *testing.T) {
	testenv.LabTool(t, "hipcc")
	in, err := rocm.Find(t.Context(), "", "7.2.0")
	if err != nil || version.MajorMinor(in.Version) != version.MajorMinor(in.HIPVersion) || in.HIPCMakeDir == "" {
		t.Fatalf("%+v, %v", in, err)
	}
	if compiler, err := in.CompilerVersion(t.Context()); err != nil || !strings.Contains(compiler, "clang version") {
		t.Errorf("compiler %q, %v", compiler, err)
	}
}
