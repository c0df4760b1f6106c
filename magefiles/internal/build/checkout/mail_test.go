package checkout

import (
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/recipetest"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/dev/testenv"
)

func TestPatchKeepsItsAuthorsThroughExport(t *testing.T) {
	const format = "--format=%an <%ae> %ai%n%B"
	long := "[ROCm] Fix " + strings.Repeat("a long subject ", 6) + "é\n\nWhy.\n\nSigned-off-by: Zoë"
	p := newProject(t)
	for _, c := range [][4]string{
		{"c", "one", "Zoë O'Neil, Jr. <zoe@example.com>", long},
		{"one", "two", "王 <wang@example.com>", "Second"},
	} {
		p.edit("c.cc", c[0], c[1])
		p.git(p.tree, "commit", "-qam", c[3], "--author="+c[2], "--date=2026-04-05T06:07:08+05:30")
	}
	want := p.git(p.tree, "log", format, p.base+"..")
	p.recipe(map[string]string{"series": "pr.patch", "pr.patch": p.git(p.tree, "format-patch", "--stdout", p.base) + "\n"})
	p.git(p.tree, "reset", "-q", "--hard", p.base)
	p.apply(radeon)
	testenv.Equal(t, "commits", p.git(p.tree, "log", format, p.base+".."), want)

	testenv.Equal(t, "export", Export(t.Context(), p.tree, p.base, filepath.Join(p.root, "exported")), nil)
	testenv.Equal(t, "git am", p.shell(`git -C upstream am --keep "$PWD"/exported/0*.patch`), nil)
	testenv.Equal(t, "exported commits", p.git(p.upstream, "log", format, p.base+".."), want)

	other := newProject(t)
	testenv.Must(Apply(t.Context(), testenv.Must(recipe.Load(p.patches())), other.tree, other.base, radeon))
	testenv.Equal(t, "another user's commit", other.head(), p.head())
}

func TestPatchTakesItsGroupsLevelAndConditions(t *testing.T) {
	example := strings.Split(testenv.Read(t, testenv.Root(), "patches", "README.md"), "```toml\n")[2]
	example, _, _ = strings.Cut(example, "```")
	p := newProject(t)
	p.recipe(map[string]string{"series": "pooling", "pooling.toml": example, "pooling-launch.patch": recipetest.LineDiff("c.cc", "c", "new")})
	later := radeon
	later.Paddle = "3.4.0"
	testenv.Equal(t, "on 3.3.1", statuses(p.apply(radeon)), "pooling=not_needed")
	testenv.Equal(t, "on 3.4", statuses(p.apply(later))+" "+p.read("c.cc"), "pooling=applies new\n")

	hash := testenv.Must(recipe.Load(p.patches())).Hash(later)
	for _, broken := range []string{recipetest.LineDiff("c.cc", "other", "new"), "--- a/c.cc\n+++ b/c.cc\n@@ cut short\n"} {
		p.recipe(map[string]string{"pooling-launch.patch": broken})
		testenv.Equal(t, "same hash", testenv.Must(recipe.Load(p.patches())).Hash(later) == hash, false)
		testenv.Equal(t, "warnings", len(p.apply(later).Warnings), 1)
	}
}
