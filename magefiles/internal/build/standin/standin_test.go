package standin_test

import (
	"bytes"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/build/standin"
	"model-paddle/magefiles/internal/dev/fakes/rocmtest"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
)

func TestAssembleGivesOneCommitEverywhere(t *testing.T) {
	dir := withHeaders(t, "plain")
	first := assemble(t, dir)
	var said bytes.Buffer
	again := must(standin.Assemble(t.Context(), testenv.Root(), dir, "no-python", &ui.Printer{W: &said}))(t)
	if !reflect.DeepEqual(again, first) || said.Len() > 0 {
		t.Errorf("a repeat gave %v after %v, and said %q", again, first, &said)
	}

	t.Setenv("HOME", testenv.Files(t, t.TempDir(), map[string]string{
		".gitconfig": "[init]\n\tdefaultObjectFormat = sha256\n[core]\n\tautocrlf = true\n[safe]\n\tbareRepository = explicit\n",
	}))
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "user.name")
	t.Setenv("GIT_CONFIG_VALUE_0", "kept")
	other := withHeaders(t, "café 100%")
	testenv.Files(t, other, map[string]string{".standin-scratch/Paddle.git/HEAD": "left by a killed run"})
	second := assemble(t, other)
	if second.Commit != first.Commit {
		t.Errorf("another folder and user gave commit %s, not %s", second.Commit, first.Commit)
	}

	for key, value := range second.Env {
		t.Setenv(key, value)
	}
	work := git.Repo(t.TempDir())
	must(work.Output(t.Context(), "clone", "--branch", second.Tag, second.URL, "."))(t)
	if got := must(work.Output(t.Context(), "rev-parse", "HEAD"))(t); got != second.Commit {
		t.Errorf("the tag is at %s, not %s", got, second.Commit)
	}
	if got := must(work.Output(t.Context(), "config", "user.name"))(t); got != "kept" {
		t.Errorf("the user's own GIT_CONFIG variable now gives %q", got)
	}
	// The hash of this file in Paddle's own v3.3.1.
	if got := must(work.Output(t.Context(), "rev-parse", "HEAD:paddle/phi/common/complex.h"))(t); got != "20fdf1e0d1917d266fbecb9afaf55e1270f8a12f" {
		t.Errorf("complex.h is blob %s, which is not Paddle's", got)
	}
	must(work.Output(t.Context(), "submodule", "update", "--init", "third_party/eigen3"))(t)
	if !store.Exists(filepath.Join(string(work), "third_party/eigen3/unsupported/Eigen/CXX11/Tensor")) {
		t.Error("the Eigen submodule has no Tensor module")
	}
	if work.Run(t.Context(), "submodule", "update", "--init", "third_party/openvino") == nil {
		t.Error("OpenVINO can be fetched, so a tool that fetches it would go unnoticed")
	}
}

func TestExtraFilesMakeAnotherStandIn(t *testing.T) {
	const name = "paddle/phi/kernels/gpu/extra_kernel.cu"
	dir := withHeaders(t, "cache")
	plain, more := assemble(t, dir), assemble(t, dir, map[string]string{name: "// extra\n"})
	if plain.URL == more.URL || plain.Commit == more.Commit {
		t.Fatalf("both are %v", more)
	}
	w := clone(t, more, rocmtest.Real(t), "gfx1151")
	must(w.configure(t))(t)
	w.object(t, filepath.Base(name))
}

func TestDownload(t *testing.T) {
	testenv.Slow(t)
	// Not the Python that the wheel is for, wherever the system has another.
	python, dir, quiet := testenv.Tool(t, "python3"), t.TempDir(), &ui.Printer{W: io.Discard}
	wheel := realRecipe(t).Paddle.Wheel
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", testenv.Files(t, t.TempDir(), map[string]string{wheel: "another file under that name"}))
	err := standin.Download(t.Context(), testenv.Root(), dir, python, quiet)
	if err == nil || !strings.Contains(err.Error(), "Check pip's index") || store.Exists(filepath.Join(dir, standin.PaddleInclude)) {
		t.Fatalf("a wrong wheel gave %v", err)
	}

	// What a download for an earlier version has left.
	stale := []string{"paddle-include/old.h", "wheels/paddlepaddle-3.0.0-cp312-cp312-manylinux1_x86_64.whl"}
	testenv.Files(t, dir, map[string]string{stale[0]: "", stale[1]: ""})
	t.Setenv("PIP_FIND_LINKS", testenv.Fixture(t, standin.Wheels))
	for _, python := range []string{python, "not-needed-twice"} {
		if err := standin.Download(t.Context(), testenv.Root(), dir, python, quiet); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range stale {
		if store.Exists(filepath.Join(dir, name)) {
			t.Errorf("%s is still there", name)
		}
	}
	for _, name := range []string{"paddle-include/paddle/phi/common/float16.h", "eigen/Eigen/Core", "wheels/" + wheel} {
		if !store.Exists(filepath.Join(dir, name)) {
			t.Errorf("%s is missing", name)
		}
	}
}
