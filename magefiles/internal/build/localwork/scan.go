package localwork

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
)

// change is a path that differs from what git has, and that either a user or a build may have written: an untracked
// file, or anything in a submodule. Paddle's build never writes its own tracked files.
type change struct {
	content     string // see digest; for a submodule that is not at its pin, the commit that it is at
	untracked   bool
	ignored     bool
	inSubmodule bool
}

// scan lists the changes in a tree and its submodules, by path from the top of the tree.
func scan(ctx context.Context, tree string) (map[string]change, error) {
	changes := map[string]change{}
	return changes, eachRepository(ctx, tree, "", func(prefix, pin string) error {
		repo := git.Repo(filepath.Join(tree, prefix))
		status, err := repo.Output(ctx, "--no-optional-locks", "status", "--porcelain=v2", "-z", "--branch", "--no-renames",
			"--untracked-files=all", "--ignored", "--ignore-submodules=all")
		for record := range strings.SplitSeq(status, "\x00") {
			if head, ok := strings.CutPrefix(record, "# branch.oid "); ok && prefix != "" && head != pin {
				changes[prefix] = change{content: head, inSubmodule: true}
			}
			name, c := parseStatus(record)
			c.inSubmodule = prefix != ""
			if name == "" || !c.untracked && !c.inSubmodule || strings.Contains(name, "__pycache__/") {
				continue
			}
			name = path.Join(prefix, name)
			c.content = digest(filepath.Join(tree, name))
			changes[name] = c
		}
		return err
	})
}

// parseStatus reads one record of `git status --porcelain=v2`. The name is "" for a header.
func parseStatus(record string) (name string, c change) {
	kind, rest, _ := strings.Cut(record, " ")
	fieldsBeforeName := 0
	switch kind {
	case "?", "!":
		return rest, change{untracked: true, ignored: kind == "!"}
	case "1": // changed
		fieldsBeforeName = 7
	case "u": // in conflict
		fieldsBeforeName = 9
	default:
		return "", c
	}
	fields := strings.SplitN(rest, " ", fieldsBeforeName+1)
	return fields[len(fields)-1], c
}

// eachRepository visits the repository at prefix and then each submodule in it that is checked out, with its pin.
func eachRepository(ctx context.Context, tree, prefix string, visit func(prefix, pin string) error) error {
	if prefix == "" {
		if err := visit("", ""); err != nil {
			return err
		}
	}
	dir := filepath.Join(tree, prefix)
	if !store.Exists(filepath.Join(dir, ".gitmodules")) {
		return nil
	}
	index, err := git.Repo(dir).Output(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(index, "\x00") {
		pinAndName, isSubmodule := strings.CutPrefix(entry, "160000 ")
		pin, _, _ := strings.Cut(pinAndName, " ")
		_, name, _ := strings.Cut(pinAndName, "\t")
		inner := path.Join(prefix, name)
		if !isSubmodule || !store.Exists(filepath.Join(tree, inner, ".git")) {
			continue
		}
		if err := errors.Join(visit(inner, pin), eachRepository(ctx, tree, inner, visit)); err != nil {
			return err
		}
	}
	return nil
}

// digest names what is at a path: a file's content, a link's target, a folder, or nothing.
func digest(path string) string {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "absent"
	case err != nil:
		return "unreadable"
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(path)
		return "link to " + target
	case !info.Mode().IsRegular():
		return fmt.Sprint(info.Mode().Type())
	}
	sum, _ := store.SHA256(path)
	return sum
}
