// Package recipetest writes edit groups for tests, and tells which files a test's action touched.
package recipetest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
	"model-paddle/magefiles/internal/sys/store"
)

// GroupText is a group's file, with body after its header.
func GroupText(level, body string) string {
	return fmt.Sprintf("schema_version = 1\nreason = 'Why.'\nlevel = %q\nevidence = 'unconfirmed'\n%s\n", level, body)
}

// EditText is an edit that replaces one match.
func EditText(file, find, replace string) string {
	return fmt.Sprintf("[[edit]]\nfile = %q\nfind = %q\ncount = 1\nreplace = %q\n", file, find, replace)
}

// LineDiff is a patch to a file of one line.
func LineDiff(file, old, replacement string) string {
	return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-%s\n+%s\n", file, old, replacement)
}

// Snapshot is every file outside .git, with its content and time.
func Snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		content, readErr := gitfiles.ReadFile(filepath.Join(dir, name))
		info, err := entry.Info()
		if err == nil {
			all[name] = fmt.Sprint(content, info.ModTime())
		}
		return errors.Join(readErr, err)
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// Touched lists the files that were written, made or removed since the snapshot.
func Touched(t testing.TB, dir string, before map[string]string) string {
	t.Helper()
	after := Snapshot(t, dir)
	names := store.SortedSet(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return before[name] == after[name] }), " ")
}
