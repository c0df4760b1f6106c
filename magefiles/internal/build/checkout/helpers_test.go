package checkout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/recipetest"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/git"
)

var radeon = recipe.Facts{Paddle: "v3.3.1", ROCm: "7.2.0", Targets: []string{"gfx1151"}}

func statuses(report recipe.Report) string {
	var all []string
	for _, result := range report.Groups {
		all = append(all, result.Name+"="+result.Status)
	}
	return strings.Join(all, " ")
}

const middle = "1\n2\n3\n4\n5\n6\n7\n8\n"

// project is a shallow clone of a small source, and a recipe for it.
type project struct {
	*testing.T
	root, upstream, tree, base string
}

func newProject(t *testing.T) *project {
	testenv.Tool(t, "git")
	root := filepath.Join(t.TempDir(), "café au lait")
	p := &project{T: t, root: root, upstream: filepath.Join(root, "upstream"), tree: filepath.Join(root, "Paddle")}
	testenv.Files(t, p.upstream, map[string]string{
		"a.cc": "old a\n" + middle + "end a\n", "b.cc": "old b\n" + middle + "end b\n", "c.cc": "c\n", "run.sh": "#!/bin/sh\nold\n",
	})
	p.git(p.upstream, "init", "-q", "--template=")
	p.git(p.upstream, "commit", "-q", "--allow-empty", "-m", "History that the clone lacks")
	p.git(p.upstream, "add", ".")
	p.git(p.upstream, "commit", "-qm", "Release")
	p.git(root, "-c", "core.attributesFile=/dev/null", "clone", "-q", "--template=", "--depth=1", "file://"+p.upstream, p.tree)
	p.base = p.git(p.tree, "rev-parse", "HEAD")
	p.recipe(map[string]string{
		"series":       "first\nwave\nextra\n",
		"first.toml":   recipetest.GroupText(recipe.Required, recipetest.EditText("a.cc", "old a", "new a")+recipetest.EditText("run.sh", "old", "new")),
		"wave.toml":    recipetest.GroupText(recipe.Required, "[[add]]\nfile = 'gpu/wave.h'\nfrom = 'wave.h'"),
		"files/wave.h": "#define WAVE {{wave_size}}\n",
		"extra.toml":   recipetest.GroupText(recipe.OptIn, recipetest.EditText("b.cc", "old b", "new b")),
	})
	return p
}

func (p *project) patches() string { return filepath.Join(p.root, "patches") }

func (p *project) recipe(content map[string]string) { testenv.Files(p, p.patches(), content) }

func (p *project) git(dir string, args ...string) string {
	p.Helper()
	out, err := git.Repo(dir).Output(p.Context(), args...)
	if err != nil {
		p.Fatalf("git %v: %v", args, err)
	}
	return out
}

func (p *project) try(facts recipe.Facts) (recipe.Report, error) {
	return Apply(p.Context(), testenv.Must(recipe.Load(p.patches())), p.tree, p.base, facts)
}

func (p *project) apply(facts recipe.Facts) recipe.Report {
	p.Helper()
	report, err := p.try(facts)
	if err != nil {
		p.Fatal(err)
	}
	return report
}

func (p *project) read(name string) string { return testenv.Read(p, p.tree, name) }

func (p *project) edit(name, old, replacement string) {
	if err := os.WriteFile(filepath.Join(p.tree, name), []byte(strings.Replace(p.read(name), old, replacement, 1)), 0o644); err != nil {
		p.Fatal(err)
	}
}

func (p *project) commit(name, old, replacement string) {
	p.edit(name, old, replacement)
	p.git(p.tree, "add", name)
	p.git(p.tree, "commit", "-qm", replacement, "--author=User <user@example.com>")
}

func (p *project) log() string {
	return strings.ReplaceAll(p.git(p.tree, "log", "--reverse", "--format=%s", p.base+".."), "\n", ", ")
}

func (p *project) head() string { return p.git(p.tree, "rev-parse", "HEAD") }

func (p *project) status() string {
	return p.git(p.tree, "status", "--porcelain", "--no-branch", "-uno")
}

func with(facts recipe.Facts, enable ...string) recipe.Facts {
	facts.Enable = enable
	return facts
}

func instinct() recipe.Facts {
	facts := radeon
	facts.Targets = []string{"gfx942"}
	return facts
}
