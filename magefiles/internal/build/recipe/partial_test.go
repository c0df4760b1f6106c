package recipe

import (
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/recipetest"

	"model-paddle/magefiles/internal/dev/testenv"
)

func TestPartialTreeExcusesOnlyWhatItCannotShow(t *testing.T) {
	const absent, imitated = "not tried: the stand-in has no gone.cu", "not tried: the stand-in only imitates toy.cc"
	type change [3]string // file, old, new
	fits, stale := change{"real.h", "real", "new"}, change{"real.h", "other", "new"}
	gone, unlike := change{"gone.cu", "old", "new"}, change{"toy.cc", "paddle", "new"}
	dir := testenv.Files(t, t.TempDir(), map[string]string{"real.h": "real\n", "toy.cc": "toy\n", ImitationsFile: "toy.cc\n"})
	partial := radeon
	partial.Partial = true
	for name, c := range map[string]struct {
		changes        []change
		status, detail string
	}{
		"absent":                  {[]change{gone}, NotNeeded, absent},
		"imitated":                {[]change{unlike}, NotNeeded, imitated},
		"imitated well enough":    {[]change{{"toy.cc", "toy", "new"}}, Applies, ""},
		"header and absent":       {[]change{fits, gone}, NotNeeded, absent},
		"header and imitated":     {[]change{unlike, fits}, NotNeeded, imitated},
		"stale header":            {[]change{stale}, Mismatch, "real.h"},
		"absent and stale header": {[]change{gone, unlike, stale}, Mismatch, "real.h"},
	} {
		edits, diff := "", ""
		for _, one := range c.changes {
			edits, diff = edits+recipetest.EditText(one[0], one[1], one[2]), diff+recipetest.LineDiff(one[0], one[1], one[2])
		}
		for _, series := range []string{"g.toml", "g.patch"} {
			recipe := testenv.Must(Load(testenv.Files(t, t.TempDir(), map[string]string{
				"series": series, "g.toml": recipetest.GroupText(Required, edits), "g.patch": diff,
			})))
			report := testenv.Must(recipe.Check(t.Context(), dir, partial))
			detail, _, _ := strings.Cut(report.Groups[0].Detail, ": locator")
			detail, _, _ = strings.Cut(detail, ": the patch")
			testenv.Equal(t, name+" "+series, report.Groups[0].Status+" "+detail, c.status+" "+c.detail)
			testenv.Equal(t, name+" "+series+" passes", report.Err() == nil && !report.Groups[0].LeftOut, c.status != Mismatch)
			whole := testenv.Must(recipe.Check(t.Context(), dir, radeon))
			testenv.Equal(t, name+" "+series+" on a whole tree", whole.Err() == nil, c.status == Applies)
		}
	}
}
