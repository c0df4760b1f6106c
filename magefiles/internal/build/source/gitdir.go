package source

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
)

// gitDirsIn lists dir, if it is a git folder, and those of the submodules below it, at any depth.
func gitDirsIn(dir string) []string {
	var found []string
	if isFile(filepath.Join(dir, "HEAD")) || isFile(filepath.Join(dir, "config")) {
		found, dir = []string{dir}, filepath.Join(dir, "modules")
	}
	entries, _ := os.ReadDir(dir) // most have no submodules
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, gitDirsIn(filepath.Join(dir, entry.Name()))...)
		}
	}
	return found
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// linkedGitDir is the git folder that a submodule's .git file names, or "".
func linkedGitDir(dir string) string {
	link, _ := os.ReadFile(filepath.Join(dir, ".git"))
	path, found := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	if !found {
		return ""
	}
	return resolvePath(dir, path)
}

// workTreeOf is the folder that holds the files of a submodule's git folder, or "" if there is none.
func workTreeOf(ctx context.Context, gitDir string) string {
	// Asked from outside, since git refuses to start in a git folder whose work tree is gone.
	path, err := git.Repo("/").Output(ctx, "config", "--file", filepath.Join(gitDir, "config"), "core.worktree")
	if dir := resolvePath(gitDir, path); err == nil && store.Exists(dir) && linkedGitDir(dir) == gitDir {
		return dir
	}
	return ""
}

func resolvePath(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
