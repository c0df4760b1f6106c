package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/ui"
)

func TestAMovedPinLosesNothing(t *testing.T) {
	testenv.Slow(t)
	const nested, commit = "third_party/nested", "echo mine >f; git add f; git commit -qm mine"
	for name, c := range map[string]struct{ dir, work, show string }{
		"clean":          {},
		"branch":         {"", "git branch mine", "git branch"},
		"left commit":    {"", commit + "; git checkout -q HEAD~", "git log -g"},
		"edit":           {"", "echo mine >lib.h", "git diff"},
		"nested stash":   {nested, "echo mine >n.h; git stash -q", "git stash show -p"},
		"nested ignored": {nested, "echo '*' >.gitignore; echo mine >f", "git status && cat f"},
	} {
		t.Run(name, func(t *testing.T) {
			u, said := newUpstream(t), &strings.Builder{}
			u.mustGet(t)
			shell := func(dir, script string) string {
				cmd := git.Repo(filepath.Join(dir, c.dir)).Command()
				cmd.Name, cmd.Args = "sh", []string{"-ec", script}
				out, err := cmd.Output(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				return out
			}
			shell(u.libTree, c.work)
			link(t, u.tree, map[string]string{"lib": u.lib})
			newer := testenv.Git(t, filepath.Join(u.dir, "..", "lib"), "rev-parse", "HEAD")
			testenv.Git(t, u.tree, "update-index", "--cacheinfo", "160000,"+newer+",third_party/lib")
			testenv.Git(t, u.tree, "commit", "-qm", "Move the pin")
			u.mirrors.UI = &ui.Printer{W: said}
			if _, err := u.mirrors.Submodules(t.Context(), u.tree, u.rules); err != nil || testenv.Read(t, u.libTree, "lib.h") != "newer" {
				t.Fatal("not updated: ", err)
			}
			kept, _ := filepath.Glob(filepath.Join(u.mirrors.Dir, "../kept/*/third_party/lib"))
			if (len(kept) == 0) != (c.work == "") {
				t.Fatalf("kept %q:\n%s", kept, said)
			}
			if c.work != "" && (!strings.Contains(shell(kept[0], c.show), "mine") || !strings.Contains(said.String(), kept[0])) {
				t.Errorf("the work is not shown in %s:\n%s", kept[0], said)
			}
		})
	}
}

func TestASubmoduleAtItsNewPinOrDroppedStays(t *testing.T) {
	u := newUpstream(t)
	u.mustGet(t)
	testenv.Commit(t, u.libTree, map[string]string{"mine.h": "mine"})
	for _, change := range [][]string{{"add", "third_party/lib"}, {"rm", "--cached", "third_party/lib"}} {
		testenv.Git(t, u.tree, change...)
		testenv.Git(t, u.tree, "commit", "-qm", "change")
		if _, err := u.mirrors.Submodules(t.Context(), u.tree, u.rules); err != nil || testenv.Git(t, u.libTree, "show", "HEAD:mine.h") != "mine" {
			t.Fatal(change, err)
		}
	}
}

func TestADamagedMirrorIsMadeAgain(t *testing.T) {
	testenv.Slow(t)
	u := newUpstream(t)
	u.mustGet(t)
	for _, pattern := range []string{"HEAD", "objects/??/*", "objects/pack/*.pack"} {
		if strings.HasSuffix(pattern, "pack") {
			testenv.Git(t, u.mirrors.dirOf(u.url), "repack", "-adq")
		}
		files, _ := filepath.Glob(filepath.Join(u.mirrors.Dir, "*.git", pattern))
		for _, file := range files {
			_ = os.Remove(file)
			_ = os.WriteFile(file, nil, 0o644)
		}
		_ = os.RemoveAll(u.tree)
		said := &strings.Builder{}
		u.mirrors.UI = &ui.Printer{W: said}
		u.mustGet(t)
		if !strings.Contains(said.String(), "is damaged") || strings.Contains(said.String(), "try 2") {
			t.Errorf("%s:\n%s", pattern, said)
		}
	}
}

func TestRepairIndexes(t *testing.T) {
	u := newUpstream(t)
	u.mustGet(t)
	testenv.Files(t, u.libTree, map[string]string{"lib.h": "mine", "new.h": "mine"})
	status := func() string {
		return testenv.Git(t, u.tree, "diff-files", "--name-only") + testenv.Git(t, u.libTree, "status", "--porcelain")
	}
	want := status()
	for gitDir, size := range map[string]int64{"": 0, "modules/lib": 70, "modules/lib/modules/nested": 0} {
		if err := os.Truncate(filepath.Join(u.tree, ".git", gitDir, "index"), size); err != nil {
			t.Fatal(err)
		}
	}
	if err := RepairIndexes(t.Context(), u.tree); err != nil || status() != want {
		t.Fatalf("%v: %q, want %q", err, status(), want)
	}
	t.Setenv("PATH", "")
	if err := RepairIndexes(t.Context(), u.tree); err != nil {
		t.Errorf("git was started for whole indexes: %v", err)
	}
}
