package recipe

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
)

var radeon = Facts{Paddle: "v3.3.1", ROCm: "7.2.0", Targets: []string{"gfx1151"}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func failsWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func groupText(level, body string) string {
	return fmt.Sprintf("schema_version = 1\nreason = 'Why.'\nlevel = %q\nevidence = 'unconfirmed'\n%s\n", level, body)
}

func editText(file, find, replace string) string {
	return fmt.Sprintf("[[edit]]\nfile = %q\nfind = %q\ncount = 1\nreplace = %q\n", file, find, replace)
}

// lineDiff is a patch to a file of one line.
func lineDiff(file, old, replacement string) string {
	return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-%s\n+%s\n", file, old, replacement)
}

func statuses(report Report) string {
	var all []string
	for _, result := range report.Groups {
		all = append(all, result.Name+"="+result.Status)
	}
	return strings.Join(all, " ")
}

// snapshot is every file outside .git, with its content and time.
func snapshot(dir string) map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			all[must(filepath.Rel(dir, path))] = fmt.Sprint(must(gitfiles.ReadFile(path)), must(entry.Info()).ModTime())
		}
		return nil
	})
	return all
}

// touched lists the files that were written, made or removed since the snapshot.
func touched(dir string, before map[string]string) string {
	after := snapshot(dir)
	var names []string
	for _, side := range []map[string]string{before, after} {
		for name := range maps.Keys(side) {
			if before[name] != after[name] {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func with(facts Facts, enable ...string) Facts {
	facts.Enable = enable
	return facts
}

func instinct() Facts {
	facts := radeon
	facts.Targets = []string{"gfx942"}
	return facts
}
