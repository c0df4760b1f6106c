package recipe

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
)

// Check says what each group would do to the files in dir, and changes nothing. A mismatch is
// not its error: see Report.Err.
func (r *Recipe) Check(ctx context.Context, dir string, facts Facts) (Report, error) {
	objects, _ := gitPath(ctx, dir, "objects") // a plain folder has none
	p := plan{facts: facts, read: readFolder(dir), objects: objects}
	err := p.run(ctx, r, r.Groups)
	return p.report, err
}

// Commit is a source that has no work tree.
type Commit struct {
	ID      string
	Objects string // the object folder of a git repository that holds it
}

// CheckCommit is Check for the files of a commit.
func (r *Recipe) CheckCommit(ctx context.Context, commit Commit, facts Facts) (Report, error) {
	p, err := r.planOn(ctx, commit, facts)
	return p.report, err
}

func (r *Recipe) planOn(ctx context.Context, commit Commit, facts Facts) (plan, error) {
	repo, err := newScratch(commit.Objects)
	if err != nil {
		return plan{}, err
	}
	defer repo.remove()
	p := plan{facts: facts, read: readTree(ctx, repo, commit.ID), objects: commit.Objects}
	err = p.run(ctx, r, r.Groups)
	return p, err
}

// TreeVersion is the version that a source tree gives for itself, or "" for a development branch.
// It refuses a folder that is no Paddle tree.
func TreeVersion(dir string) (string, error) {
	if !store.Exists(filepath.Join(dir, "paddle", "phi")) && !store.Exists(filepath.Join(dir, "cmake", "hip.cmake")) {
		return "", fmt.Errorf("%s holds neither paddle/phi nor cmake/hip.cmake. Give the top folder of a Paddle source tree", dir)
	}
	text, _ := store.ReadText(filepath.Join(dir, "version.txt"))
	if version.Major(text) == 0 {
		return "", nil
	}
	return version.Numeric(text), nil
}

// Write edits plain files, such as a copy of the headers in Paddle's wheel. Given names, it applies
// only those groups, opt-in or not, passes over their edits to absent files, and fails on a mismatch in the rest.
func (r *Recipe) Write(dir string, facts Facts, only ...string) (Report, error) {
	if err := r.known("the list of groups", only); err != nil {
		return Report{}, err
	}
	p, groups := plan{facts: facts, read: readFolder(dir), piecemeal: len(only) > 0}, r.Groups
	if p.piecemeal {
		p.facts.Partial = true // an ordinary patch cannot be applied in pieces
		groups = slices.DeleteFunc(slices.Clone(groups), func(g Group) bool { return !listed(only, g.Name) })
		for i := range groups {
			groups[i].Level = Required
		}
	}
	if err := p.run(context.Background(), r, groups); err != nil {
		return p.report, err
	}
	if err := p.report.Err(); err != nil {
		return p.report, err
	}
	return p.report, p.changed.write(dir)
}
