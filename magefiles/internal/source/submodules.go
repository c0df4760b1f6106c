package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"model-paddle/magefiles/internal/git"
	"model-paddle/magefiles/internal/store"
)

const (
	parallelFetches = 6
	// whole, in a submodule's git folder, holds the commit once that submodule is fully checked out.
	whole = "model-paddle-whole"
)

type submodule struct {
	name, path, commit string
	dir, gitDir        string
	url                string
	mirror             git.Repo
}

// Submodules checks out what Paddle's configure step would: all but openvino, recursively, with full
// history, since some build steps check out tags. It returns each one's commit by path.
func (m Mirrors) Submodules(ctx context.Context, tree string) (map[string]string, error) {
	commits := map[string]string{}
	return commits, m.submodules(ctx, git.Repo(tree), "", commits)
}

func (m Mirrors) submodules(ctx context.Context, parent git.Repo, prefix string, commits map[string]string) error {
	all, err := listSubmodules(ctx, parent)
	if err != nil {
		return err
	}
	var missing []*submodule
	for _, sub := range all {
		if sub.isWhole() {
			continue
		}
		if err := sub.reset(); err != nil {
			return err
		}
		missing = append(missing, sub)
	}
	if len(missing) > 0 {
		if err := errors.Join(m.fetchAll(ctx, parent, prefix, missing), ctx.Err()); err != nil {
			return err
		}
		if err := checkOut(ctx, parent, missing); err != nil {
			return err
		}
	}
	for _, sub := range all {
		commits[path.Join(prefix, sub.path)] = sub.commit
		if err := m.submodules(ctx, git.Repo(sub.dir), path.Join(prefix, sub.path), commits); err != nil {
			return err
		}
	}
	return nil
}

func listSubmodules(ctx context.Context, parent git.Repo) ([]*submodule, error) {
	if !store.Exists(filepath.Join(string(parent), ".gitmodules")) {
		return nil, nil
	}
	gitDir, err := parent.Output(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	// git config fails when nothing matches, which is an answer.
	listed, _ := parent.Output(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	var all []*submodule
	for item := range strings.SplitSeq(listed, "\x00") {
		key, subPath, _ := strings.Cut(item, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if !filepath.IsLocal(name) || !filepath.IsLocal(subPath) || path.Base(subPath) == "openvino" {
			continue
		}
		entry, err := parent.Output(ctx, "ls-tree", "HEAD", "--", subPath)
		if err != nil {
			return nil, err
		}
		// .gitmodules often outlives a submodule that was removed.
		if fields := strings.Fields(entry); len(fields) > 2 && fields[1] == "commit" {
			all = append(all, &submodule{
				name: name, path: subPath, commit: fields[2],
				dir: filepath.Join(string(parent), subPath), gitDir: filepath.Join(gitDir, "modules", name),
			})
		}
	}
	return all, nil
}

// isWhole also catches a folder that holds only its .git file, on which Paddle's build stops.
func (s *submodule) isWhole() bool {
	commit, _ := os.ReadFile(filepath.Join(s.gitDir, whole))
	entries, _ := os.ReadDir(s.dir)
	return string(commit) == s.commit && len(entries) > 1 && store.Exists(filepath.Join(s.dir, ".git"))
}

// fetchAll lets every fetch finish although one fails, so that the next run has less to do.
func (m Mirrors) fetchAll(ctx context.Context, parent git.Repo, prefix string, subs []*submodule) error {
	for _, sub := range subs {
		// init works out a relative URL, and sync follows one that has changed.
		for _, verb := range []string{"init", "sync"} {
			if err := parent.Run(ctx, "submodule", "--quiet", verb, "--", sub.path); err != nil {
				return err
			}
		}
		var err error
		if sub.url, err = parent.Output(ctx, "config", "--get", "submodule."+sub.name+".url"); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(parallelFetches)
	var printing sync.Mutex
	done := 0
	for _, sub := range subs {
		group.Go(func() error {
			name := path.Join(prefix, sub.path)
			if err := m.with(ctx, sub.url, func(mirror git.Repo) error { return m.fetchSubmodule(ctx, mirror, sub) }); err != nil {
				return fetchError("the submodule "+name, sub.url, err, checkNetwork)
			}
			printing.Lock()
			defer printing.Unlock()
			done++
			m.UI.Info("    submodule %d/%d: %s", done, len(subs), name)
			return nil
		})
	}
	return group.Wait()
}

func (m Mirrors) fetchSubmodule(ctx context.Context, mirror git.Repo, sub *submodule) error {
	sub.mirror = mirror
	// A clone copies branches, so the pinned commit gets one. It is made last: a mirror that has it is complete.
	pinned := "refs/heads/pinned/" + sub.commit
	if _, err := commitOf(ctx, mirror, pinned); err == nil {
		return nil
	}
	if err := m.fetch(ctx, mirror, sub.url, nil, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"); err != nil {
		return err
	}
	if _, err := commitOf(ctx, mirror, sub.commit); err != nil {
		return m.fetch(ctx, mirror, sub.url, nil, sub.commit+":"+pinned)
	}
	return mirror.Run(ctx, "--git-dir=.", "update-ref", pinned, sub.commit)
}

// checkOut clones each submodule from its mirror, and then points it back at its real origin.
func checkOut(ctx context.Context, parent git.Repo, subs []*submodule) error {
	for _, sub := range subs {
		for _, args := range [][]string{
			{"-c", "protocol.file.allow=always", "-c", "submodule." + sub.name + ".url=" + string(sub.mirror),
				"submodule", "--quiet", "update", "--checkout", "--no-recommend-shallow", "--", sub.path},
			{"submodule", "--quiet", "sync", "--", sub.path},
		} {
			if err := parent.Run(ctx, args...); err != nil {
				return err
			}
		}
		if err := store.Write(filepath.Join(sub.gitDir, whole), []byte(sub.commit), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// reset clears whatever an interruption left. .git goes after the files, so that another one leaves them known as ours.
func (s *submodule) reset() error {
	link := filepath.Join(s.dir, ".git")
	entries, _ := os.ReadDir(s.dir)
	if len(entries) > 0 && !store.Exists(link) {
		return fmt.Errorf("%s holds files but is not a git checkout. Move it away and run `go tool mage prepare`", s.dir)
	}
	var paths []string
	for _, entry := range entries {
		if entry.Name() != ".git" {
			paths = append(paths, filepath.Join(s.dir, entry.Name()))
		}
	}
	for _, path := range append(paths, link, s.gitDir) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
