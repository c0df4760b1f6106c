package checkout

import (
	"path/filepath"
	"testing"

	"model-paddle/magefiles/internal/dev/recipetest"

	"model-paddle/magefiles/internal/dev/testenv"
)

func TestExportGivesTheSameTree(t *testing.T) {
	p := newProject(t)
	out := testenv.Files(t, filepath.Join(p.root, "exported"), map[string]string{"notes.patch": "not ours"})
	export := func() error { return Export(t.Context(), p.tree, p.base, out) }
	testenv.FailsWith(t, export(), "nothing to export")

	p.apply(with(radeon, "extra"))
	testenv.Files(t, p.tree, map[string]string{"data.bin": "\x00\x01", "windows.bat": "a\r\nb\r\n"})
	p.git(p.tree, "add", ".")
	testenv.FailsWith(t, export(), "uncommitted edits to data.bin")
	p.commit("c.cc", "c", "Mine")
	testenv.Equal(t, "export", export(), nil)
	testenv.Equal(t, "series", testenv.Read(t, out, "series"),
		"# For Paddle commit "+p.base+"\n0001-first.patch\n0002-wave.patch\n0003-extra.patch\n0004-Mine.patch\n")
	testenv.Equal(t, "git am", p.shell("git -C upstream am --keep-cr \"$PWD\"/exported/0*.patch"), nil)
	testenv.Equal(t, "tree", p.git(p.upstream, "rev-parse", "HEAD^{tree}"), p.git(p.tree, "rev-parse", "HEAD^{tree}"))

	before := recipetest.Snapshot(t, out)
	p.apply(radeon)
	testenv.Equal(t, "second export", export(), nil)
	testenv.Equal(t, "touched", recipetest.Touched(t, out, before), "0003-Mine.patch 0003-extra.patch 0004-Mine.patch series")
}
