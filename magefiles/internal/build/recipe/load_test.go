package recipe

import (
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/recipetest"

	"golang.org/x/text/encoding/unicode"

	"model-paddle/magefiles/internal/dev/testenv"
)

func TestLoadNamesWhatIsWrong(t *testing.T) {
	edit := recipetest.EditText("a.cc", "old", "new")
	good := recipetest.GroupText(Required, edit)
	swap := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for want, text := range map[string]string{
		`unknown key "edit.cuont"`:      good + "cuont = 1",
		`unknown key "when.gpu"`:        good + "[when]\ngpu = 'x'",
		`level is "needed"`:             swap(`"required"`, `"needed"`),
		`evidence is "sure"`:            swap("unconfirmed", "sure"),
		"reason is missing":             swap("Why.", " "),
		"schema_version = 1":            swap("schema_version = 1", ""),
		"newer model-paddle":            swap("schema_version = 1", "schema_version = 2\nnovel = true"),
		"line 7":                        swap(`"old"`, `"old("`),
		"matches empty text":            swap(`"old"`, `"x*"`),
		"either count or min":           good + "min = 1",
		"replace is missing":            swap(`replace = "new"`, ""),
		"find has no such group":        swap(`"new"`, `"{{1}}"`),
		`placeholder is "wave"`:         swap(`"new"`, `"{{wave}}"`),
		`"../a.cc" must be a relative`:  swap("a.cc", "../a.cc"),
		`".git/config" must be`:         swap("a.cc", ".git/config"),
		`when.rocm is "new"`:            good + "[when]\nrocm = 'new'",
		"32 or 64":                      good + "[when]\nwave = 16",
		"needs later":                   recipetest.GroupText(Required, "needs = ['later']\n"+edit),
		"no [[edit]]":                   recipetest.GroupText(Required, ""),
		"patches/files has no absent.h": good + "[[add]]\nfile = 'x.h'\nfrom = 'absent.h'",
		"edit 1: find is missing":       good + "[[edit.or]]\nreplace = ''",
		"which no edit changes":         good + "[blobs]\n'b.cc' = 'abc'",
		"only for a group with":         recipetest.GroupText(Default, "fallback_for = 'extern_a'\n"+edit),
		"one Ninja target":              recipetest.GroupText(OptIn, "fallback_for = 'a b'\n"+edit),
		"cannot stand beside":           recipetest.GroupText(Default, "patch = 'a.patch'\n"+edit),
		"absent.patch":                  recipetest.GroupText(Default, "patch = 'absent.patch'"),
		"../a.patch is outside":         recipetest.GroupText(Default, "patch = '../a.patch'"),
		"[[not_needed]] takes":          good + "[[not_needed]]\nfile = 'a.cc'",
	} {
		_, err := Load(testenv.Files(t, t.TempDir(), map[string]string{"series": "# A comment\ng\n", "g.toml": text}))
		testenv.FailsWith(t, err, "series:2", want)
	}
	for series, want := range map[string]string{
		"g\ng.toml": "listed twice", "absent": "absent.toml", "../g": "outside patches/", "# none": "lists no group",
		"page.patch": "holds no diff", "bump.patch": "moves a submodule",
	} {
		_, err := Load(testenv.Files(t, t.TempDir(), map[string]string{
			"series": series, "g.toml": good, "page.patch": "<html>", "bump.patch": "diff --git a/x b/x\nindex 1..2 160000\n",
		}))
		testenv.FailsWith(t, err, want)
	}
}

func TestRecipeSavedOnWindowsIsTheSame(t *testing.T) {
	clean := map[string]string{
		"series":    "g\nfix.patch\n",
		"g.toml":    recipetest.GroupText(Required, "[[add]]\nfile = 'x.h'\nfrom = 'x.h'\n[[edit]]\nfile = 'a'\nfind = 'a'\nmin = 1\nreplace = '''\nb\nc'''"),
		"files/x.h": "x\n",
		"fix.patch": "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n",
	}
	want := testenv.Must(Load(testenv.Files(t, t.TempDir(), clean))).Hash(radeon)
	clean["series"] = " g.toml  # a note\n\npatches\\fix.patch"
	for _, encode := range []func(string) (string, error){
		unicode.UTF8BOM.NewEncoder().String, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	} {
		saved := map[string]string{}
		for name, text := range clean {
			saved[name] = testenv.Must(encode(strings.ReplaceAll(text, "\n", "\r\n")))
		}
		testenv.Equal(t, "hash", testenv.Must(Load(testenv.Files(t, t.TempDir(), saved))).Hash(radeon), want)
	}
}

func TestHashFollowsWhatChangesTheTree(t *testing.T) {
	dir := testenv.Files(t, t.TempDir(), map[string]string{
		"series":       "first\nwave\nextra\n",
		"first.toml":   recipetest.GroupText(Required, recipetest.EditText("a.cc", "old a", "new a")+recipetest.EditText("run.sh", "old", "new")),
		"wave.toml":    recipetest.GroupText(Required, "[[add]]\nfile = 'gpu/wave.h'\nfrom = 'wave.h'"),
		"files/wave.h": "#define WAVE {{wave_size}}\n",
		"extra.toml":   recipetest.GroupText(OptIn, recipetest.EditText("b.cc", "old b", "new b")),
	})
	hash := func(facts Facts) string { return testenv.Must(Load(dir)).Hash(facts) }
	before, sibling := hash(radeon), radeon
	sibling.Targets, sibling.ROCm = []string{"gfx1100"}, "7.14.0"
	testenv.Equal(t, "same wave size", hash(sibling), before)
	testenv.Equal(t, "other wave size", hash(instinct()) == before, false)
	testenv.Equal(t, "opt-in group", hash(with(radeon, "extra")) == before, false)
	testenv.Files(t, dir, map[string]string{"extra.toml": recipetest.GroupText(OptIn, recipetest.EditText("b.cc", "old b", "newer b"))})
	testenv.Equal(t, "edit to a group that is off", hash(radeon), before)
	testenv.Files(t, dir, map[string]string{"first.toml": recipetest.GroupText(Required, recipetest.EditText("a.cc", "old  ?a", "new a")+recipetest.EditText("run.sh", "old", "new"))})
	testenv.Equal(t, "other locator", hash(radeon) == before, false)
}

// A changed hash would make every user's finished wheel look stale.
func TestHashIsThatOfEarlierReleases(t *testing.T) {
	recipe := testenv.Must(Load(testenv.Files(t, t.TempDir(), map[string]string{
		"series": "g\nfix.patch", "g.toml": recipetest.GroupText(Required, recipetest.EditText("a", "old", "new")),
		"fix.patch": recipetest.LineDiff("a", "a", "b"),
	})))
	testenv.Equal(t, "hash", recipe.Hash(radeon), "c58d4203b5c2793a990a034f093b2e45531dbf60168d06f52cd463d9f7dcdbc4")
}

// FuzzGroup holds any group that loads to this: it never panics, and a second run does not apply again.
func FuzzGroup(f *testing.F) {
	f.Add(recipetest.GroupText(Required, recipetest.EditText("a.cc", `^(o)(x)?ld$`, "{{1}}{{2}}{{0}} {{wave_size}}")), "old\n")
	f.Add(recipetest.GroupText(Default, recipetest.EditText("a.cmake", `set\(`, "list({{0}})")+"to = '\\)'\nafter = 'if'\nbefore = 'end'"), "if(A)\nset(B)\nendif()\n")
	f.Fuzz(func(t *testing.T, text, source string) {
		group, err := parseGroup(text)
		if err != nil {
			return
		}
		for _, edit := range group.Edits {
			first := edit.run(edit.Files[0], source, values{waveSizeValue: "32"})
			simple := !edit.After.isSet() && !edit.Before.isSet() && len(edit.Or) == 0 && !strings.Contains(source+first.text, "\r")
			if simple && first.status == Applies && edit.run(edit.Files[0], first.text, values{waveSizeValue: "32"}).status == Applies {
				t.Fatalf("applies twice to %q", source)
			}
		}
	})
}
