package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// firstRelease wrote version 1 of every stored format.
const firstRelease = "c7b730f"

func TestACacheOfTheFirstReleaseOpensWhole(t *testing.T) {
	testenv.LabTool(t, "hipcc")
	if err := git.Repo(testenv.Root()).Run(t.Context(), "cat-file", "-e", firstRelease); err != nil {
		t.Skipf("this clone's history does not reach %s. Run `git fetch --unshallow`", firstRelease)
	}
	old := newUser(t, "go", "tool", "mage")
	old.dir = filepath.Join(t.TempDir(), "old")
	testenv.Git(t, testenv.Root(), "clone", "--quiet", "--no-checkout", ".", old.dir)
	testenv.Git(t, old.dir, "checkout", "--quiet", "--detach", firstRelease)
	old.start(t, "rehearse").ends(t, 2, "no_rocm_device")

	root := cache.Rehearsal(old.env["MODEL_PADDLE_CACHE"])
	before := lastWheel(t, root, "gfx1151", 32)
	verdict := testenv.Read(t, before.Dir, "verify-output.json")
	tree := cache.Tree(filepath.Join(cache.Work(root), filepath.Base(before.Dir)))
	repos, _ := filepath.Glob(filepath.Join(cache.Standin(root), "*", "Paddle.git"))
	home := filepath.Dir(repos[0])
	u := old.with("MODEL_PADDLE_CACHE", root, "PADDLE_REPO", "file://"+repos[0], "STANDIN_DOWNLOADS", filepath.Join(home, "downloads"),
		"GIT_CONFIG_COUNT", "2", "GIT_CONFIG_KEY_0", "protocol.file.allow", "GIT_CONFIG_VALUE_0", "always",
		"GIT_CONFIG_KEY_1", "url.file://"+home+"/.insteadOf", "GIT_CONFIG_VALUE_1", "file:///model-paddle-standin/")

	// Today's tool in that checkout reads that release's patch groups, so only the fingerprints are new.
	u.program = []string{filepath.Join(old.dir, "model-paddle")}
	compile := run.Cmd{Name: "go", Args: []string{"tool", "mage", "-compile", u.program[0]}, Dir: testenv.Root(), Env: u.env}
	if err := compile.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	u.start(t, "build").ends(t, 0, "Nothing has changed", before.Wheel())
	u.start(t, "report").ends(t, 0, "no_rocm_device")

	// Today's recipe changes a third party, and none of Paddle's own files.
	patches := filepath.Join(old.dir, "patches")
	if err := os.RemoveAll(patches); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(patches, os.DirFS(filepath.Join(testenv.Root(), "patches"))); err != nil {
		t.Fatal(err)
	}
	var out string
	names := recompiled(t, tree, func() { out = u.start(t, "build").ends(t, 0, "is kept in") })
	if strings.TrimSuffix(names, "pybind.cc.o") != "" { // which includes what the relinked code generator writes
		t.Errorf("the upgrade recompiled %q:\n%s", names, out)
	}
	kept, err := wheelhouse.Open(before.Dir + "-" + before.SHA256[:8])
	if digest, _ := store.SHA256(kept.Wheel()); err != nil || digest != before.SHA256 || testenv.Read(t, kept.Dir, "verify-output.json") != verdict {
		t.Errorf("the old wheel or its verdict is gone: %v", err)
	}
	if after := lastWheel(t, root, "gfx1151", 32); after.Identity.LocalEdits {
		t.Errorf("what the old build left in the tree was taken for edits: %+v", after.Identity)
	}
	u.start(t, "clean", "-all", "-wheels").ends(t, 0)
	if verdicts, _ := filepath.Glob(filepath.Join(cache.Verdicts(root), before.SHA256, "*")); len(verdicts) != 1 {
		t.Errorf("after clean, the old verdict is in %q", verdicts)
	}
}
