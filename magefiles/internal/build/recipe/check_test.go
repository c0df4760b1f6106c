package recipe

import (
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/recipetest"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/ui"
)

func TestConditionsCompareByNumber(t *testing.T) {
	for _, c := range []struct {
		version, limits string
		want            bool
	}{
		{"7.14.0", ">= 7.2", true}, {"10.0", ">= 7.14", true}, {"7.2.0", ">= 7.14", false}, {"7.2.4-43", "<= 7.2", true},
		{"v3.4.0", ">= 3.3, < 3.4", false}, {"release/3.3", "< 3.4", true}, {"3.4.0.dev20260825", ">= 3.4", true},
		{"develop", "< 3.4", true}, {"7688495538f4", "< 3.4", true},
	} {
		testenv.Equal(t, c.version+" "+c.limits, inRange(c.version, c.limits), c.want)
	}
}

func TestCheckSaysWhatEachGroupWouldDo(t *testing.T) {
	edit := recipetest.EditText("a.cc", "old", "new")
	recipe := testenv.Must(Load(testenv.Files(t, t.TempDir(), map[string]string{
		"series":        "fits\nthere\nold-rocm\nwide\nsolved\noff\nskipped\nfollower\nmoved\nchained",
		"fits.toml":     recipetest.GroupText(Required, edit),
		"there.toml":    recipetest.GroupText(Required, recipetest.EditText("a.cc", "absent", "present")),
		"old-rocm.toml": recipetest.GroupText(Required, edit+"[when]\nrocm = '< 7'"),
		"wide.toml":     recipetest.GroupText(Required, edit+"[when]\nwave = 64"),
		"solved.toml":   recipetest.GroupText(Required, edit+"[[not_needed]]\nfile = 'a.cc'\nhas = 'old'\nlacks = 'new'\nwhy = 'it has its own'"),
		"off.toml":      recipetest.GroupText(OptIn, "at_risk = ['conv']\n"+edit),
		"skipped.toml":  recipetest.GroupText(Required, "at_risk = ['sum']\n"+edit),
		"follower.toml": recipetest.GroupText(Required, "at_risk = ['mean']\nneeds = ['skipped']\n"+edit),
		"moved.toml":    recipetest.GroupText(Default, "at_risk = ['topk']\n"+recipetest.EditText("a.cc", "new", "half")+recipetest.EditText("a.cc", `attr\.memoryType == \w+`, "x")),
		"chained.toml":  recipetest.GroupText(Required, recipetest.EditText("a.cc", "new", "newer")),
	})))
	dir := testenv.Files(t, t.TempDir(), map[string]string{"a.cc": "old\npresent\nreturn attr;\n  if (attr.memory_type == kDevice) {\n"})
	before, facts := recipetest.Snapshot(t, dir), radeon
	facts.Skip = []string{"SKIPPED"}
	report := testenv.Must(recipe.Check(t.Context(), dir, facts))

	testenv.Equal(t, "statuses", statuses(report), "fits=applies there=already_applied old-rocm=not_needed wide=not_needed solved=not_needed "+
		"off=not_needed skipped=not_needed follower=not_needed moved=mismatch chained=applies")
	testenv.Equal(t, "error", report.Err(), nil)
	testenv.Equal(t, "touched", recipetest.Touched(t, dir, before), "")
	var atRisk []string
	for _, result := range report.Groups {
		atRisk = append(atRisk, result.AtRisk...)
	}
	testenv.Equal(t, "at risk", strings.Join(atRisk, " "), "sum mean topk")
	testenv.Equal(t, "warnings", len(report.Warnings), 3)
	testenv.Equal(t, "nearest", report.Groups[8].Misses[0].Nearest[0], "4: if (attr.memory_type == kDevice) {")
	var out strings.Builder
	report.Print(&ui.Printer{W: &out})
	for _, part := range []string{"solved (required): it has its own", "a.cc: locator `attr\\.memoryType == \\w+`: found 0", "4: if (attr"} {
		testenv.Equal(t, part, strings.Contains(out.String(), part), true)
	}
}

func TestKnownFileShowsNoSignAndOtherFileDrifts(t *testing.T) {
	const known = "old\n"
	recipe := testenv.Must(Load(testenv.Files(t, t.TempDir(), map[string]string{
		"series": "g", PaddleFile: "tag = 'v9.8.7'",
		"g.toml": recipetest.GroupText(Required, recipetest.EditText("a", "old", "new")+"[[not_needed]]\nfile = 'a'\nhas = 'old'\nwhy = 'w'\n"+
			"[blobs]\na = '3367afdbbf91e638efe983616377c60477cc6612'"),
	})))
	check := func(text string) Result {
		return testenv.Must(recipe.Check(t.Context(), testenv.Files(t, t.TempDir(), map[string]string{"a": text}), radeon)).Groups[0]
	}
	testenv.Equal(t, "known file", check(known).Status, Applies)
	testenv.Equal(t, "known file drifts", len(check(known).Drifted), 0)
	testenv.Equal(t, "other file", check(known+"more\n").Status, NotNeeded)
	testenv.Equal(t, "detail", strings.Contains(check("gone\n").Detail, "not v9.8.7's file"), true)
}

func TestTreeVersion(t *testing.T) {
	for text, want := range map[string]string{"3.4.0\r\n": "3.4.0", "0.0.0": ""} {
		dir := testenv.Files(t, t.TempDir(), map[string]string{"version.txt": text, "cmake/hip.cmake": ""})
		testenv.Equal(t, text, testenv.Must(TreeVersion(dir)), want)
	}
	_, err := TreeVersion(t.TempDir())
	testenv.FailsWith(t, err, "top folder")
}
