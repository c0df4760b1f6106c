package clean

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// Choice says what to free.
type Choice struct {
	Build   bool   // CMake's folder and the venv of each work tree
	Sources bool   // whole work trees, and the mirrors
	All     bool   // those, and every other download
	Wheels  bool   // finished wheels and their verdicts
	Edits   bool   // work trees even if they hold the user's edits
	Only    string // one work tree or wheel, by its folder's name
}

// Free removes what was chosen, and reports whether it had to keep any of that.
func Free(ctx context.Context, root string, choice Choice, out *ui.Printer) (kept bool, err error) {
	items := slices.DeleteFunc(survey(root), func(i item) bool {
		return choice.Only != "" && filepath.Base(i.dir) != filepath.Base(choice.Only)
	})
	if choice.Only != "" && len(items) == 0 {
		return false, fmt.Errorf("the cache has no %q. Run `go tool mage clean` for the list", choice.Only)
	}
	if len(items) > 0 && !slices.ContainsFunc(items, func(i item) bool { return i.kind != foreign }) || len(items) == 0 && !wasUsed(root) {
		return false, fmt.Errorf("model-paddle did not make %s, so nothing was removed. Check MODEL_PADDLE_CACHE",
			filepath.Join(root, choice.Only))
	}
	// A running build reads the mirrors and writes the wheelhouse too, so the locks come before any removal.
	for _, item := range items {
		if item.kind == workTree {
			unlock, err := cache.Lock(item.dir)
			if err != nil {
				return false, err
			}
			defer unlock()
		}
	}
	var freed int64
	for _, item := range items {
		paths, reason := choice.paths(ctx, item)
		if reason != "" {
			kept = true
			out.Warn("kept %s", reason)
		}
		for _, path := range paths {
			bytes := cache.Size(path)
			if err := errors.Join(ctx.Err(), cache.Remove(path)); err != nil {
				return kept, fmt.Errorf("cannot remove %s: %w. Check its owner, then run this again", path, err)
			}
			freed += bytes
		}
	}
	out.OK("freed %s", ui.Size(freed))
	return kept, nil
}

// wasUsed tells a cache with nothing left to free from a folder of somebody's files.
func wasUsed(root string) bool {
	entries, _ := os.ReadDir(root)
	_, err := wheelhouse.LastAttempt(root)
	return len(entries) == 0 || err == nil || cache.Owns(filepath.Join(root, cache.Rehearsal))
}

// paths lists what goes of one item, and explains anything chosen that stays.
func (c Choice) paths(ctx context.Context, item item) (paths []string, reason string) {
	tree := cache.Tree(item.dir)
	built := []string{tree.Build(), tree.Venv()}
	switch {
	case item.kind == workTree && (c.Sources || c.All):
		if !c.Edits && holdsWork(ctx, tree.Source()) {
			return built, tree.Source() + ", which holds your edits or commits. Add -edits to remove it too"
		}
		return []string{item.dir}, ""
	case item.kind == workTree && c.Build:
		return built, ""
	case item.kind == lab && c.All && os.Geteuid() != 0:
		return nil, "the Debian root, which belongs to root. Run: sudo rm -rf " + shellescape.Quote(item.dir)
	case item.kind == mirrors && c.Sources, item.kind == wheel && c.Wheels,
		c.All && (item.kind == mirrors || item.kind == scratch || item.kind == lab):
		return []string{item.dir}, ""
	}
	return nil, ""
}

// holdsWork errs on the side of keeping. The tool makes no branch or stash, so any is the user's.
func holdsWork(ctx context.Context, source string) bool {
	if !store.Exists(source) {
		return false
	}
	local, err := recipe.LocalWork(ctx, source)
	refs, refsErr := git.Repo(source).Output(ctx, "for-each-ref", "refs/heads", "refs/stash")
	return err != nil || refsErr != nil || local.Fingerprint != "" || refs != ""
}
