// Package localwork tells a user's work in a Paddle tree from what Paddle's own build leaves there, by content, and
// makes Ninja see every change of that work whatever the files' times say.
package localwork

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"model-paddle/magefiles/internal/build/checkout"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
)

// record is what the builds so far have done in a tree.
type record struct {
	SchemaVersion int `json:"schema_version"`
	// Leftovers maps each path that a build wrote to the content that it left.
	Leftovers map[string]string `json:"leftovers"`
	// Doubtful are the leftovers that no build was seen to write: they were found after one was killed.
	Doubtful map[string]bool `json:"doubtful"`
	// Compiled maps each path of the user's work to the content that the build folder's objects may hold.
	Compiled map[string]string `json:"compiled"`
	// Watching is set while a build's tool runs.
	Watching *watch `json:"watching,omitempty"`
}

// Tree is a work tree's source, with its record.
type Tree struct {
	tree   cache.Tree
	record record
}

// Open reads a tree's record, and settles what a killed build left open.
func Open(ctx context.Context, tree cache.Tree) (*Tree, error) {
	t := &Tree{tree: tree}
	if store.ReadJSON(t.recordPath(), &t.record) != nil || t.record.Leftovers == nil {
		t.record = record{Leftovers: map[string]string{}, Doubtful: map[string]bool{}, Compiled: map[string]string{}}
		// A tree that was built without this record, as by an earlier release, may hold anything of a build's.
		if store.Exists(tree.Log("configure")) {
			t.record.Watching = &watch{InSubmodules: true, Started: time.Now()}
		}
	}
	if t.record.Watching == nil || !store.Exists(tree.Source()) {
		return t, nil
	}
	return t, t.endWatch(ctx, true)
}

func (t *Tree) recordPath() string { return t.tree.Record("local-work") }

func (t *Tree) path(name string) string { return filepath.Join(t.tree.Source(), name) }

func (t *Tree) save() error {
	t.record.SchemaVersion = store.SchemaVersion
	return store.WriteJSON(t.recordPath(), t.record)
}

// Work is what the user has done in a tree, as far as a build could see it.
type Work struct {
	// Fingerprint changes whenever the work's content does. It is "" when there is none.
	Fingerprint string
	// Files maps each path of the work to its content.
	Files map[string]string
	// Added lists the untracked ones, which CMake may find by a pattern.
	Added []string
}

// Find lists the user's commits, edits and added files, in submodules too. Files that git ignores do not count.
func (t *Tree) Find(ctx context.Context) (Work, error) {
	tracked, err := checkout.LocalWork(ctx, t.tree.Source())
	if err != nil {
		return Work{}, err
	}
	names := tracked.Files
	if len(tracked.Commits) > 0 {
		committed, err := git.Repo(t.tree.Source()).Output(ctx,
			"diff", "--name-only", "-z", "--no-renames", "--ignore-submodules", tracked.Commits[0]+"^", "HEAD")
		if err != nil {
			return Work{}, err
		}
		names = append(names, strings.FieldsFunc(committed, func(r rune) bool { return r == 0 })...)
	}
	work := Work{Files: map[string]string{}}
	for _, name := range names {
		work.Files[name] = digest(t.path(name))
	}
	changes, err := t.usersChanges(ctx)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if changes[name].ignored {
			continue
		}
		work.Files[name] = changes[name].content
		if changes[name].untracked {
			work.Added = append(work.Added, name)
		}
	}
	if len(work.Files)+len(tracked.Commits) > 0 {
		work.Fingerprint = store.Fingerprint(tracked.Fingerprint, work.Files)
	}
	return work, err
}

// usersChanges are the changes that no build made.
func (t *Tree) usersChanges(ctx context.Context) (map[string]change, error) {
	changes, err := scan(ctx, t.tree.Source())
	maps.DeleteFunc(changes, func(name string, c change) bool { return t.record.Leftovers[name] == c.content })
	return changes, err
}
