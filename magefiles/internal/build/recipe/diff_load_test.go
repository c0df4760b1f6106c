package recipe

import (
	"path/filepath"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
)

func TestAPatchSavedInColourIsTheSame(t *testing.T) {
	dir := t.TempDir()
	testenv.Commit(t, dir, map[string]string{"a": "same\nold\n"})
	testenv.Files(t, dir, map[string]string{"a": "same\nnew\n"})
	testenv.Git(t, dir, "diff", "--color=always", "--output=colour.patch")
	testenv.Equal(t, "patch", testenv.Must(diffText(filepath.Join(dir, "colour.patch"))), testenv.Git(t, dir, "diff")+"\n")
}
