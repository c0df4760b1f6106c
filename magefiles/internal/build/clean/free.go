package clean

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/build/checkout"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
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
	items := slices.DeleteFunc(cache.Survey(root), func(i cache.Folder) bool {
		return choice.Only != "" && filepath.Base(i.Dir) != filepath.Base(choice.Only)
	})
	if choice.Only != "" && len(items) == 0 {
		return false, fmt.Errorf("the cache has no %q. Run %s for the list", choice.Only, self.Command("clean"))
	}
	isOurs := func(i cache.Folder) bool { return i.Kind != cache.KindForeign }
	if !slices.ContainsFunc(items, isOurs) && (len(items) > 0 || !cache.WasUsed(root)) {
		return false, fmt.Errorf("model-paddle did not make %s, so nothing was removed. Check MODEL_PADDLE_CACHE",
			filepath.Join(root, choice.Only))
	}
	// A running build reads the mirrors and writes the wheelhouse too, so the locks come before any removal.
	for _, item := range items {
		if item.Kind == cache.KindTree {
			unlock, err := cache.Lock(item.Dir)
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

// paths lists what goes of one item, and explains anything chosen that stays.
func (c Choice) paths(ctx context.Context, item cache.Folder) (paths []string, reason string) {
	tree := cache.Tree(item.Dir)
	built := []string{tree.Build(), tree.Venv()}
	switch {
	case item.Kind == cache.KindTree && (c.Sources || c.All):
		if !c.Edits && holdsWork(ctx, tree.Source()) {
			return built, tree.Source() + ", which holds your edits or commits. Add -edits to remove it too"
		}
		return []string{item.Dir}, ""
	case item.Kind == cache.KindTree && c.Build:
		return built, ""
	case item.Kind == cache.KindLab && c.All && os.Geteuid() != 0:
		return nil, "the Debian root, which belongs to root. Run: sudo rm -rf " + shellescape.Quote(item.Dir)
	case item.Kind == cache.KindMirrors && c.Sources, item.Kind == cache.KindWheel && c.Wheels,
		c.All && (item.Kind == cache.KindMirrors || item.Kind == cache.KindScratch || item.Kind == cache.KindLab):
		return []string{item.Dir}, ""
	}
	return nil, ""
}

// holdsWork errs on the side of keeping. The tool makes no branch or stash, so any is the user's.
func holdsWork(ctx context.Context, source string) bool {
	if !store.Exists(source) {
		return false
	}
	local, err := checkout.LocalWork(ctx, source)
	refs, refsErr := git.Repo(source).Output(ctx, "for-each-ref", "refs/heads", "refs/stash")
	return err != nil || refsErr != nil || local.Fingerprint != "" || refs != ""
}
