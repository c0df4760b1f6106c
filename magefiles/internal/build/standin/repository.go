package standin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/store"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/sys/git"
)

// files is the content of a tree, by slash-separated path.
type files map[string]string

// dateFile, at the top of a tree, holds the date to give its commit, in git's raw form.
const dateFile = "COMMIT_DATE"

// load adds the files below dir, with prefix before their paths.
func (f files) load(dir, prefix string) error {
	tree := os.DirFS(dir)
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("reading %s: %w", dir, err)
		case entry.Name() == "__pycache__":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		data, err := fs.ReadFile(tree, name)
		f[path.Join(prefix, name)] = string(data)
		return err
	})
}

// take moves a folder's files out into a tree of their own.
func (f files) take(folder string) files {
	taken := files{}
	for name, content := range f {
		if rest, ok := strings.CutPrefix(name, folder+"/"); ok {
			taken[rest] = content
			delete(f, name)
		}
	}
	return taken
}

// publish makes a bare repository whose branch holds one commit of these files and submodules (path to commit).
// The commit depends on nothing else: not the clock, the folder, the umask or the user's git settings.
func (f files) publish(ctx context.Context, dir, branch, tag string, submodules map[string]string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	repo := git.Repo(dir)
	err := repo.Run(ctx, "init", "--bare", "--template=", "--object-format=sha1", "--initial-branch="+branch)
	if err != nil {
		return "", err
	}
	const message = "Stand-in\n"
	date := cmp.Or(f[dateFile], recipe.CommitTime) // any fixed day does for a third party
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :1\ncommitter %s <%s> %s\ndata %d\n%s",
		branch, git.Name, git.Email, date, len(message), message)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(f[name]), f[name])
	}
	for name, commit := range submodules {
		fmt.Fprintf(&stream, "M 160000 %s %s\n", commit, name)
	}
	fmt.Fprintf(&stream, "\nreset refs/tags/%s\nfrom :1\n\nget-mark :1\n", tag)
	cmd := repo.Command("--git-dir=.", "-c", "core.compression=1", "fast-import", "--quiet")
	cmd.Stdin = &stream
	return cmd.Output(ctx)
}

// publishAll splits the tree into Paddle's repository, those of its third parties, and plain downloads.
func publishAll(ctx context.Context, tree files, dir, tag string) error {
	for name, content := range tree.take("downloads") {
		if err := store.Write(filepath.Join(dir, "downloads", name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	// Paddle clones this one's moving branch during the build.
	flashAttention := tree.take("third_party/flashattn_hip")
	if _, err := flashAttention.publish(ctx, filepath.Join(dir, "flash-attention.git"), "dcu", "v1", nil); err != nil {
		return err
	}
	// Nothing may fetch OpenVINO, which is huge. Here it does not exist.
	submodules := map[string]string{"third_party/openvino": strings.Repeat("1", 40)}
	const entry = "[submodule \"third_party/%[1]s\"]\n\tpath = third_party/%[1]s\n" +
		"\turl = " + remote + "%[1]s.git\n\tignore = dirty\n"
	tree[".gitmodules"] = fmt.Sprintf(entry, "openvino")
	for _, name := range strings.Fields("eigen3 glog gloo onednn rocksdb warpctc warprnnt xxhash yaml-cpp") {
		commit, err := tree.take("third_party/"+name).publish(ctx, filepath.Join(dir, name+".git"), "main", "v1", nil)
		if err != nil {
			return err
		}
		submodules["third_party/"+name] = commit
		tree[".gitmodules"] += fmt.Sprintf(entry, name)
	}
	commit, err := tree.publish(ctx, filepath.Join(dir, "Paddle.git"), "develop", tag, submodules)
	if err != nil {
		return err
	}
	return store.Write(filepath.Join(dir, "commit"), []byte(commit), 0o644)
}
