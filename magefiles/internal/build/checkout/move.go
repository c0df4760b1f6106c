package recipe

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
	wanted, err := readEntries(ctx, c, entries)
	if err != nil {
		return err
	}
	kept, err := c.inTheWay(ctx, wanted)
	if err != nil {
		return err
	}
	// A lock found after a kill is taken for ours, so nobody else's may be there now.
	for _, lock := range c.locks(ctx) {
		if _, err := os.Stat(lock); err == nil {
			return fmt.Errorf("another git command is using Paddle's tree. Wait for it, or if none is running remove %s, then run this again", lock)
		}
	}
	c.ledger.Moving = &move{From: c.head, To: target, Kept: kept}
	if err := c.save(); err != nil {
		return err
	}
	if err := c.put(ctx, wanted, entries); err != nil {
		return err
	}
	if err := c.Run(ctx, "update-ref", "--create-reflog", "-m", "model-paddle: apply the recipe", "HEAD", target, c.head); err != nil {
		return err
	}
	c.head, c.ledger.Moving = target, nil
	return c.save()
}

// differences lists the files that differ between two commits, as the second has them.
func (c *checkout) differences(ctx context.Context, from, to string) (map[string]entry, error) {
	listing, err := c.Output(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	entries := map[string]entry{}
	for pair := range slices.Chunk(records(listing), 2) {
		// The fields are both modes, both hashes, and a letter.
		if fields := strings.Fields(pair[0]); fields[4] == "D" {
			entries[pair[1]] = entry{}
		} else {
			entries[pair[1]] = entry{fields[1], fields[3]}
		}
	}
	return entries, err
}

// inTheWay fails if writing the wanted files would lose something. It returns the edits that equal them.
func (c *checkout) inTheWay(ctx context.Context, wanted files) (kept []string, err error) {
	paths := slices.Sorted(maps.Keys(wanted))
	edits, err := c.edits(ctx)
	if err != nil {
		return nil, err
	}
	// The index would not do: it hides the edits to a file marked assume-unchanged.
	committed, err := c.contents(ctx, c.head, paths)
	if err != nil {
		return nil, err
	}
	onDisk, err := readFolder(string(c.Repo))(paths)
	if err != nil {
		return nil, err
	}
	var blocking []string
	for _, path := range paths {
		status := edits[path]
		switch stagedOnly := status != "" && !strings.Contains(status, " "); {
		case stagedOnly || !onDisk[path].sameText(committed[path]) && !onDisk[path].sameText(wanted[path]):
			blocking = append(blocking, path)
		case !onDisk[path].sameText(committed[path]):
			kept = append(kept, path)
		}
	}
	if len(blocking) > 0 {
		return nil, fmt.Errorf("the recipe has to change files that hold your uncommitted work: %s. Nothing was changed. Commit it with %s and %s, then run this again",
			strings.Join(blocking, ", "), c.advise("add FILE"), c.advise("commit"))
	}
	return kept, nil
}

func (c *checkout) contents(ctx context.Context, commit string, paths []string) (files, error) {
	const perCommand = 1000 // another version of Paddle differs in more files than a command line holds
	all := files{}
	for chunk := range slices.Chunk(paths, perCommand) {
		found, err := readTree(ctx, c, commit)(chunk)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, found)
	}
	return all, nil
}

// put writes files, and sets entries in the index.
func (c *checkout) put(ctx context.Context, contents files, entries map[string]entry) error {
	if err := contents.write(string(c.Repo)); err != nil {
		return err
	}
	var removed, added strings.Builder
	for path, e := range entries {
		if e.mode == "" {
			fmt.Fprintf(&removed, "0 %040d\t%s\x00", 0, path)
		} else {
			fmt.Fprintf(&added, "%s %s\t%s\x00", e.mode, e.id, path)
		}
	}
	if _, err := pipe(ctx, c, removed.String()+added.String(), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	// Without fresh file times in the index, `git apply --index` and `git am` take these files for edited.
	return c.Run(ctx, "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh")
}

// undoKilledMove puts back the files that an interrupted moveTo wrote, and only those.
func (c *checkout) undoKilledMove(ctx context.Context) error {
	killed := c.ledger.Moving
	if killed == nil {
		return nil
	}
	for _, lock := range c.locks(ctx) {
		if err := os.Remove(lock); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// Once HEAD has left From, the move ended, or the user has committed what they found.
	if c.head == killed.From {
		if err := c.restore(ctx, *killed); err != nil {
			return err
		}
	}
	c.ledger.Moving = nil
	return c.save()
}

func (c *checkout) restore(ctx context.Context, killed move) error {
	entries, err := c.differences(ctx, killed.To, killed.From)
	if err != nil {
		return err
	}
	paths := slices.Collect(maps.Keys(entries))
	old, oldErr := readEntries(ctx, c, entries)
	written, writtenErr := c.contents(ctx, killed.To, paths)
	onDisk, diskErr := readFolder(string(c.Repo))(paths)
	if err := errors.Join(oldErr, writtenErr, diskErr); err != nil {
		return err
	}
	maps.DeleteFunc(old, func(path string, _ file) bool {
		return slices.Contains(killed.Kept, path) || onDisk[path].exists() && !onDisk[path].sameText(written[path])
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
