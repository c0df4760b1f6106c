package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/store"
)

// oldCheckout is what stands in the way of checking a submodule out. It has a second folder of files if the submodule's
// path has changed, and a second git folder if its name has.
type oldCheckout struct{ dirs, gitDirs []string }

func (s *submodule) findOld(ctx context.Context) oldCheckout {
	present := func(paths ...string) []string {
		return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
			entries, _ := os.ReadDir(path)
			return len(entries) == 0
		})
	}
	old := oldCheckout{gitDirs: present(s.gitDir, linkedGitDir(s.dir)), dirs: present(s.dir)}
	if store.Exists(s.gitDir) {
		old.dirs = present(s.dir, workTreeOf(ctx, s.gitDir))
	}
	return old
}

// makeRoom clears the place of a submodule whose pin has moved, or that is not fully checked out. What the mirrors
// cannot give back is moved aside: Paddle's build patches some submodules, and that cannot be told from a user's edit.
func (f *submoduleFetch) makeRoom(ctx context.Context, sub *submodule) error {
	if entries, _ := os.ReadDir(sub.dir); len(entries) > 0 && !store.Exists(filepath.Join(sub.dir, ".git")) {
		return fmt.Errorf("%s holds files but is not a git checkout. Move it away and run the command again", sub.dir)
	}
	old := sub.findOld(ctx)
	for _, path := range slices.Concat(old.dirs, old.gitDirs) {
		if below, err := filepath.Rel(string(f.tree), path); err != nil || !filepath.IsLocal(below) {
			return fmt.Errorf("%s is linked to %s, outside the tree. Move it away and run the command again", sub.dir, path)
		}
	}
	doubt := f.checkReplaceable(ctx, old)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if doubt == nil {
		return old.remove()
	}
	kept, err := f.moveAside(ctx, sub, old)
	if err != nil {
		return fmt.Errorf("cannot move the submodule %s aside: %w. Nothing was deleted. Move it and %s away, "+
			"and run the command again", sub.dir, err, sub.gitDir)
	}
	f.UI.Warn("the submodule %s is checked out again. The old one holds what may be your work (%v), so it is now in %s. "+
		"Delete that when you do not need it", sub.fullPath, doubt, kept)
	return nil
}

// moveAside returns the files' new place. Files and git folders keep their paths from the tree's root, so the relative
// links between them, which nested submodules have too, hold in the new place.
func (f *submoduleFetch) moveAside(ctx context.Context, sub *submodule, old oldCheckout) (string, error) {
	if len(old.dirs) == 0 { // git needs a work tree to show the history in
		link, err := filepath.Rel(sub.dir, sub.gitDir)
		if err == nil {
			err = store.Write(filepath.Join(sub.dir, ".git"), []byte("gitdir: "+link+"\n"), 0o644)
		}
		if err != nil {
			return "", err
		}
		old.dirs = []string{sub.dir}
	}
	root, err := cache.Tree(filepath.Dir(string(f.tree))).NewKeptDir()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return "", err
	}
	newPlace := func(path string) string { return filepath.Join(root, path[len(f.tree):]) }
	for _, path := range slices.Concat(old.dirs, old.gitDirs) {
		if err := os.MkdirAll(filepath.Dir(newPlace(path)), 0o755); err != nil {
			return "", err
		}
		if err := os.Rename(path, newPlace(path)); err != nil {
			return "", err
		}
	}
	// To git, a submodule with no folder at all is a deleted one.
	return newPlace(old.dirs[0]), os.MkdirAll(sub.dir, 0o755)
}

// remove goes in an order that no interruption turns into the look of a user's work: the mark of a whole checkout
// first, and a .git link after the files beside it.
func (old oldCheckout) remove() error {
	var marks, files, links []string
	for _, top := range old.gitDirs {
		for _, gitDir := range gitDirsIn(top) {
			marks = append(marks, filepath.Join(gitDir, checkedOutFile))
		}
	}
	for _, dir := range old.dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Name() != ".git" {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
		links = append(links, filepath.Join(dir, ".git"))
	}
	for _, path := range slices.Concat(marks, files, links, old.gitDirs) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
