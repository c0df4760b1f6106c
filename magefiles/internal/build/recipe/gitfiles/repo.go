package gitfiles

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
)

// GitPath is where the repository at the top of tree keeps name. It never looks in a repository above tree.
func GitPath(ctx context.Context, tree, name string) (string, error) {
	if !store.Exists(filepath.Join(tree, ".git")) {
		return "", fmt.Errorf("%s is not a git checkout. Run %s", tree, self.Command("prepare"))
	}
	return git.Repo(tree).Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}

// Scratch is a throwaway repository that reads nobody's git settings, and takes no lock in the user's.
type Scratch struct {
	Dir, Objects string
	Env          run.Env
}

// NewScratch makes one that can read the given object folder, if any.
func NewScratch(objects string) (Scratch, error) {
	dir, err := os.MkdirTemp("", "model-paddle-git-")
	if err != nil {
		return Scratch{}, err
	}
	env := git.Repo(dir).Command().Env.
		Without("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "XDG_CONFIG_HOME").
		With("HOME", dir, "GIT_CONFIG_GLOBAL", os.DevNull, "GIT_CONFIG_NOSYSTEM", "1", "GIT_ATTR_NOSYSTEM", "1")
	skeleton := Files{
		"HEAD":                    {PlainMode, "ref: refs/heads/main\n"},
		"refs/.keep":              {PlainMode, ""},
		"objects/info/alternates": {PlainMode, objects + "\n"},
	}
	return Scratch{dir, objects, env}, skeleton.Write(filepath.Join(dir, ".git"))
}

// Remove deletes the repository.
func (s Scratch) Remove() { _ = os.RemoveAll(s.Dir) }

// Command has the shape of git.Repo's.
func (s Scratch) Command(args ...string) run.Cmd {
	command := git.Repo(s.Dir).Command(args...)
	command.Env = s.Env
	return command
}

// Repository is the user's checkout or a scratch one.
type Repository interface {
	Command(args ...string) run.Cmd
}

// Pipe runs git on input, and returns its output untrimmed.
func Pipe(ctx context.Context, repo Repository, input string, args ...string) (string, error) {
	var out strings.Builder
	command := repo.Command(args...)
	command.Stdin, command.Stdout = strings.NewReader(input), &out
	err := command.Run(ctx)
	return out.String(), err
}

// Records splits the output of a git command that was given -z.
func Records(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// Entry is a file as git lists it. The zero value is an absent file.
type Entry struct{ Mode, ID string }

// ReadEntries fetches the content of many files in one run of git.
func ReadEntries(ctx context.Context, repo Repository, entries map[string]Entry) (Files, error) {
	found := Files{}
	var paths []string
	var request strings.Builder
	for path, e := range entries {
		found[path] = File{Mode: e.Mode}
		if e.Mode != "" && e.Mode != SubmoduleMode {
			paths = append(paths, path)
			request.WriteString(e.ID + "\n")
		}
	}
	rest, err := Pipe(ctx, repo, request.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		header, body, _ := strings.Cut(rest, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(body) {
			return nil, fmt.Errorf("git has lost the content of %s. Run %s to see how to fetch the source again",
				path, self.Command("clean"))
		}
		found[path], rest = File{entries[path].Mode, body[:size]}, body[size+1:]
	}
	return found, nil
}

// ReadTree reads files as a commit or a tree object holds them.
func ReadTree(ctx context.Context, repo Repository, tree string) Reader {
	const perCommand = 1000 // another version of Paddle differs in more files than a command line holds
	return func(paths []string) (Files, error) {
		entries := map[string]Entry{}
		for chunk := range slices.Chunk(paths, perCommand) {
			args := append([]string{"--literal-pathspecs", "ls-tree", "-r", "-z", tree, "--"}, chunk...)
			listing, err := Pipe(ctx, repo, "", args...)
			if err != nil {
				return nil, err
			}
			for _, record := range Records(listing) {
				info, path, _ := strings.Cut(record, "\t")
				fields := strings.Fields(info)
				entries[path] = Entry{fields[0], fields[2]}
			}
		}
		return ReadEntries(ctx, repo, entries)
	}
}
