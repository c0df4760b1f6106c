package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
)

// move is a change of checkout in progress. `git checkout` would leave no way to tell, after a kill,
// its half-done work from a user's edits.
type move struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Kept are files that the user had already made equal to To's.
	Kept []string `json:"kept,omitempty"`
}

// moveTo changes the files, then the index, then HEAD. It stops first if that would overwrite an edit.
func (c *checkout) moveTo(ctx context.Context, target string) error {
	entries, err := c.differences(ctx, c.head, target)
	if err != nil {
		return err
	}
	wanted, err := gitfiles.ReadEntries(ctx, c, entries)
	if err != nil {
		return err
	}
	kept, err := c.checkOverwrite(ctx, wanted)
	if err != nil {
		return err
	}
	// undoKilledMove removes any git lock that it finds, so the move must not start while another program holds one.
	for _, lock := range c.locks(ctx) {
		if _, err := os.Stat(lock); err == nil {
			return fmt.Errorf("another git command is using Paddle's tree. "+
				"Wait for it, or if none is running remove %s, then run this again", lock)
		}
	}
	c.history.Moving = &move{From: c.head, To: target, Kept: kept}
	if err := c.save(); err != nil {
		return err
	}
	if err := c.put(ctx, wanted, entries); err != nil {
		return err
	}
	err = c.Run(ctx, "update-ref", "--create-reflog", "-m", "model-paddle: apply the recipe", "HEAD", target, c.head)
	if err != nil {
		return err
	}
	c.head, c.history.Moving = target, nil
	return c.save()
}

// differences lists the files that differ between two commits, as the second has them.
func (c *checkout) differences(ctx context.Context, from, to string) (map[string]gitfiles.Entry, error) {
	listing, err := c.Output(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	entries := map[string]gitfiles.Entry{}
	for pair := range slices.Chunk(gitfiles.Records(listing), 2) {
		// The fields are both modes, both hashes, and a letter.
		if fields := strings.Fields(pair[0]); fields[4] == "D" {
			entries[pair[1]] = gitfiles.Entry{}
		} else {
			entries[pair[1]] = gitfiles.Entry{Mode: fields[1], ID: fields[3]}
		}
	}
	return entries, err
}

// checkOverwrite fails if writing the wanted files would lose the user's work.
// It returns the files that the user has already edited into what is wanted.
func (c *checkout) checkOverwrite(ctx context.Context, wanted gitfiles.Files) (kept []string, err error) {
	paths := slices.Sorted(maps.Keys(wanted))
	edits, err := c.edits(ctx)
	if err != nil {
		return nil, err
	}
	// Compare with the commit, since the index hides the edits to a file marked assume-unchanged.
	committed, err := gitfiles.ReadTree(ctx, c, c.head)(paths)
	if err != nil {
		return nil, err
	}
	onDisk, err := gitfiles.ReadFolder(string(c.Repo))(paths)
	if err != nil {
		return nil, err
	}
	var blocking []string
	for _, path := range paths {
		status := edits[path]
		// With both status letters set, the index holds a version that is neither in HEAD nor on disk.
		stagedOnly := status != "" && !strings.Contains(status, " ")
		edited := !onDisk[path].SameText(committed[path])
		switch {
		case stagedOnly || edited && !onDisk[path].SameText(wanted[path]):
			blocking = append(blocking, path)
		case edited:
			kept = append(kept, path)
		}
	}
	if len(blocking) > 0 {
		return nil, fmt.Errorf("the recipe has to change files that hold your uncommitted work: %s. "+
			"Nothing was changed. Commit it with %s and %s, then run this again",
			strings.Join(blocking, ", "), c.gitCommand("add FILE"), c.gitCommand("commit"))
	}
	return kept, nil
}

// put writes files, and sets entries in the index.
func (c *checkout) put(ctx context.Context, contents gitfiles.Files, entries map[string]gitfiles.Entry) error {
	if err := contents.Write(string(c.Repo)); err != nil {
		return err
	}
	var removed, added strings.Builder
	for path, e := range entries {
		if e.Mode == "" {
			fmt.Fprintf(&removed, "0 %040d\t%s\x00", 0, path)
		} else {
			fmt.Fprintf(&added, "%s %s\t%s\x00", e.Mode, e.ID, path)
		}
	}
	index := removed.String() + added.String()
	if _, err := gitfiles.Pipe(ctx, c, index, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	// Without fresh file times in the index, `git apply --index` and `git am` take these files for edited.
	return c.Run(ctx, "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh")
}

// undoKilledMove puts back the files that an interrupted moveTo wrote, and only those.
func (c *checkout) undoKilledMove(ctx context.Context) error {
	killed := c.history.Moving
	if killed == nil {
		return nil
	}
	for _, lock := range c.locks(ctx) {
		if err := os.Remove(lock); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// If HEAD is elsewhere, the move finished or the user has committed since, and there is nothing to undo.
	if c.head == killed.From {
		if err := c.restore(ctx, *killed); err != nil {
			return err
		}
	}
	c.history.Moving = nil
	return c.save()
}

func (c *checkout) restore(ctx context.Context, killed move) error {
	entries, err := c.differences(ctx, killed.To, killed.From)
	if err != nil {
		return err
	}
	paths := slices.Collect(maps.Keys(entries))
	old, oldErr := gitfiles.ReadEntries(ctx, c, entries)
	written, writtenErr := gitfiles.ReadTree(ctx, c, killed.To)(paths)
	onDisk, diskErr := gitfiles.ReadFolder(string(c.Repo))(paths)
	if err := errors.Join(oldErr, writtenErr, diskErr); err != nil {
		return err
	}
	maps.DeleteFunc(old, func(path string, _ gitfiles.File) bool {
		editedSince := onDisk[path].Exists() && !onDisk[path].SameText(written[path])
		return editedSince || slices.Contains(killed.Kept, path)
	})
	return c.put(ctx, old, entries)
}

// locks are the files that git holds during a move.
func (c *checkout) locks(ctx context.Context) []string {
	locks := []string{filepath.Join(c.gitDir, "index.lock"), filepath.Join(c.gitDir, "HEAD.lock")}
	if branch, err := c.Output(ctx, "symbolic-ref", "--quiet", "HEAD"); err == nil {
		locks = append(locks, filepath.Join(c.gitDir, branch+".lock"))
	}
	return locks
}
