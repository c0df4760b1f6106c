// Package gitfiles reads and writes sets of files as git sees them: in a folder, in a commit, or in a scratch
// repository. The recipe and the checkout keeper both work on these.
package gitfiles

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"model-paddle/magefiles/internal/sys/store"
)

// git's file modes.
const (
	PlainMode      = "100644"
	ExecutableMode = "100755"
	symlinkMode    = "120000"
	SubmoduleMode  = "160000"
)

// File is a path's content. The zero value is an absent file.
type File struct{ Mode, Text string }

// Exists reports whether the file is there.
func (f File) Exists() bool { return f.Mode != "" }

// SameText ignores the mode, which some file systems do not keep. A submodule is a folder, and so reads as absent.
func (f File) SameText(other File) bool {
	present := func(f File) bool { return f.Exists() && f.Mode != SubmoduleMode }
	return present(f) == present(other) && f.Text == other.Text
}

// Blob is what `git hash-object` prints for the file.
func (f File) Blob() string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(f.Text), f.Text)))
}

// Files are contents by path from the top of a source tree.
type Files map[string]File

// Reader fetches files from a folder or a commit. Absent ones may be left out.
type Reader func(paths []string) (Files, error)

// ReadFolder reads files below dir.
func ReadFolder(dir string) Reader {
	return func(paths []string) (Files, error) {
		found := Files{}
		for _, path := range paths {
			content, err := ReadFile(filepath.Join(dir, path))
			if err != nil {
				return nil, err
			}
			found[path] = content
		}
		return found, nil
	}
}

// ReadFile does not follow a link. A folder reads as an absent file.
func ReadFile(path string) (File, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return File{}, nil
	case err != nil:
		return File{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return File{symlinkMode, target}, err
	case !info.Mode().IsRegular():
		return File{}, nil
	}
	data, err := os.ReadFile(path)
	if info.Mode()&0o100 != 0 {
		return File{ExecutableMode, string(data)}, err
	}
	return File{PlainMode, string(data)}, err
}

// Write puts the files below dir, each whole or not at all.
func (f Files) Write(dir string) error {
	// Removals come first, since a folder may take a file's place, or a file a folder's.
	for name, content := range f {
		path := filepath.Join(dir, name)
		old, err := ReadFile(path)
		if err == nil && old.Exists() && (!content.Exists() || old.Mode == symlinkMode || content.Mode == symlinkMode) {
			err = os.Remove(path)
		}
		if err != nil {
			return err
		}
		for folder := name; !content.Exists() && folder != "."; folder = filepath.Dir(folder) {
			_ = syscall.Rmdir(filepath.Join(dir, folder)) // only an empty folder goes
		}
	}
	for name, content := range f {
		if err := content.write(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (f File) write(path string) error {
	permissions := fs.FileMode(0o644)
	switch f.Mode {
	case "":
		return nil
	case SubmoduleMode:
		return os.MkdirAll(path, 0o755) // as git leaves one that is not fetched
	case symlinkMode:
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(f.Text, path))
	case ExecutableMode:
		permissions = 0o755
	}
	if err := store.Write(path, []byte(f.Text), permissions); err != nil {
		return err
	}
	return os.Chmod(path, permissions) // a replaced file keeps its old ones
}
