package recipe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// gitPath is where the repository at the top of tree keeps name. It never looks in a repository above tree.
func gitPath(ctx context.Context, tree, name string) (string, error) {
	if !store.Exists(filepath.Join(tree, ".git")) {
		return "", fmt.Errorf("%s is not a git checkout. Run `go tool mage prepare`", tree)
	}
	return git.Repo(tree).Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}

// scratch is a throwaway repository that reads nobody's git settings, and takes no lock in the user's.
type scratch struct {
	dir, objects string
	env          run.Env
}

// newScratch makes one that can read the given object folder, if any.
func newScratch(objects string) (scratch, error) {
	dir, err := os.MkdirTemp("", "model-paddle-git-")
	if err != nil {
		return scratch{}, err
	}
	env := git.Repo(dir).Command().Env.
		Without("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "XDG_CONFIG_HOME").
		With("HOME", dir, "GIT_CONFIG_GLOBAL", os.DevNull, "GIT_CONFIG_NOSYSTEM", "1", "GIT_ATTR_NOSYSTEM", "1")
	skeleton := files{
		"HEAD":                    {plainMode, "ref: refs/heads/main\n"},
		"refs/.keep":              {plainMode, ""},
		"objects/info/alternates": {plainMode, objects + "\n"},
	}
	return scratch{dir, objects, env}, skeleton.write(filepath.Join(dir, ".git"))
}

func (s scratch) remove() { _ = os.RemoveAll(s.dir) }

// Command has the shape of git.Repo's.
func (s scratch) Command(args ...string) run.Cmd {
	command := git.Repo(s.dir).Command(args...)
	command.Env = s.env
	return command
}

// repository is the user's checkout or a scratch one.
type repository interface {
	Command(args ...string) run.Cmd
}

// pipe runs git on input, and returns its output untrimmed.
func pipe(ctx context.Context, repo repository, input string, args ...string) (string, error) {
	var out strings.Builder
	command := repo.Command(args...)
	command.Stdin, command.Stdout = strings.NewReader(input), &out
	err := command.Run(ctx)
	return out.String(), err
}

// records splits the output of a git command that was given -z.
func records(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// entry is a file as git lists it. The zero value is an absent file.
type entry struct{ mode, id string }

// readEntries fetches the content of many files in one run of git.
func readEntries(ctx context.Context, repo repository, entries map[string]entry) (files, error) {
	found := files{}
	var paths []string
	var request strings.Builder
	for path, e := range entries {
		if found[path] = (file{mode: e.mode}); e.mode != "" && e.mode != submoduleMode {
			paths = append(paths, path)
			request.WriteString(e.id + "\n")
		}
	}
	rest, err := pipe(ctx, repo, request.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		header, body, _ := strings.Cut(rest, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(body) {
			return nil, errors.New("git has lost the content of " + path + ". Run `go tool mage clean` to see how to fetch the source again")
		}
		found[path], rest = file{entries[path].mode, body[:size]}, body[size+1:]
	}
	return found, nil
}

// readTree reads files as a commit or a tree object holds them.
func readTree(ctx context.Context, repo repository, tree string) reader {
	return func(paths []string) (files, error) {
		if len(paths) == 0 {
			return files{}, nil
		}
		listing, err := pipe(ctx, repo, "", append([]string{"--literal-pathspecs", "ls-tree", "-r", "-z", tree, "--"}, paths...)...)
		if err != nil {
			return nil, err
		}
		entries := map[string]entry{}
		for _, record := range records(listing) {
			info, path, _ := strings.Cut(record, "\t")
			fields := strings.Fields(info)
			entries[path] = entry{fields[0], fields[2]}
		}
		return readEntries(ctx, repo, entries)
	}
}
