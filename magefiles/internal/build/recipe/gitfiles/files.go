package recipe

import (
	"crypto/sha1" //nolint:gosec // git's name for a file's content, not a security check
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
	plainMode      = "100644"
	executableMode = "100755"
	symlinkMode    = "120000"
	submoduleMode  = "160000"
)

// file is a path's content. The zero value is an absent file.
type file struct{ mode, text string }

func (f file) exists() bool { return f.mode != "" }

// sameText ignores the mode, which some file systems do not keep. A submodule is a folder, and so reads as absent.
func (f file) sameText(other file) bool {
	present := func(f file) bool { return f.exists() && f.mode != submoduleMode }
	return present(f) == present(other) && f.text == other.text
}

// blob is what `git hash-object` prints for the file.
func (f file) blob() string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(f.text), f.text))) //nolint:gosec // as above
}

// files are contents by path from the top of a source tree.
type files map[string]file

// reader fetches files from a folder or a commit. Absent ones may be left out.
type reader func(paths []string) (files, error)

func readFolder(dir string) reader {
	return func(paths []string) (files, error) {
		found := files{}
		for _, path := range paths {
			content, err := readFile(filepath.Join(dir, path))
			if err != nil {
				return nil, err
			}
			found[path] = content
		}
		return found, nil
	}
}

func readFile(path string) (file, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return file{}, nil
	case err != nil:
		return file{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return file{symlinkMode, target}, err
	case !info.Mode().IsRegular():
		return file{}, nil
	}
	data, err := os.ReadFile(path)
	if info.Mode()&0o100 != 0 {
		return file{executableMode, string(data)}, err
	}
	return file{plainMode, string(data)}, err
}

// write puts the files below dir, each whole or not at all.
func (f files) write(dir string) error {
	// Removals come first, since a folder may take a file's place, or a file a folder's.
	for name, content := range f {
		path := filepath.Join(dir, name)
		old, err := readFile(path)
		if err == nil && old.exists() && (!content.exists() || old.mode == symlinkMode || content.mode == symlinkMode) {
			err = os.Remove(path)
		}
		if err != nil {
			return err
		}
		for folder := name; !content.exists() && folder != "."; folder = filepath.Dir(folder) {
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

func (f file) write(path string) error {
	permissions := fs.FileMode(0o644)
	switch f.mode {
	case "":
		return nil
	case submoduleMode:
		return os.MkdirAll(path, 0o755) // as git leaves one that is not fetched
	case symlinkMode:
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(f.text, path))
	case executableMode:
		permissions = 0o755
	}
	if err := store.Write(path, []byte(f.text), permissions); err != nil {
		return err
	}
	return os.Chmod(path, permissions) // a replaced file keeps its old ones
}
