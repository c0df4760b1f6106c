package source

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // it is git's own checksum
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/self"
)

// RepairIndexes rebuilds each git index in Paddle's tree and its submodules that is missing, emptied or cut short, as
// after a power cut. It touches no file of the tree, and starts no git when all is well or there is no tree yet.
func RepairIndexes(ctx context.Context, tree string) error {
	top := filepath.Join(tree, ".git")
	for _, gitDir := range gitDirsIn(top) {
		index := filepath.Join(gitDir, "index")
		data, err := os.ReadFile(index)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if isWholeIndex(data) {
			continue
		}
		dir := tree
		if gitDir != top {
			// One that was never fully checked out, or has lost its files, is left to Submodules.
			if dir = workTreeOf(ctx, gitDir); dir == "" || !isFile(filepath.Join(gitDir, checkedOutFile)) {
				continue
			}
		}
		if err := os.RemoveAll(index); err != nil {
			return err
		}
		if err := git.Repo(dir).Run(ctx, "read-tree", "HEAD"); err != nil {
			return fmt.Errorf("the git index of %s is damaged, and cannot be rebuilt: %w\nRun %s, then this command again",
				dir, err, self.Command("clean -sources"))
		}
		// Without the files' times in the index, git's plumbing takes every file for edited.
		if err := git.Repo(dir).Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
			return err
		}
	}
	return nil
}

// isWholeIndex checks the hash that ends an index. With index.skipHash, git writes zeros there.
func isWholeIndex(data []byte) bool {
	const header = 12
	if len(data) < header+sha1.Size || !bytes.HasPrefix(data, []byte("DIRC")) {
		return false
	}
	end := len(data) - sha1.Size
	stored := [sha1.Size]byte(data[end:])
	return stored == [sha1.Size]byte{} || stored == sha1.Sum(data[:end]) //nolint:gosec // as above
}
