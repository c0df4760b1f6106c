package recipe

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
)

// Check says what each group would do to the files in dir, and changes nothing. A mismatch is
// not its error: see Report.Err.
func (r *Recipe) Check(ctx context.Context, dir string, facts Facts) (Report, error) {
	objects, _ := gitfiles.GitPath(ctx, dir, "objects") // a plain folder has none
	_, report, err := r.Changes(ctx, gitfiles.ReadFolder(dir), objects, facts)
	return report, err
}

// Changes works out the commits that the recipe makes on the source that read gives. objects is that source's git
// object folder, for three-way merges. As with Check, a mismatch is in the report.
func (r *Recipe) Changes(ctx context.Context, read gitfiles.Reader, objects string, f Facts) ([]Change, Report, error) {
	d := dryRun{facts: f, read: read, objects: objects}
	err := d.run(ctx, r, r.Groups)
	return d.commits, d.report, err
}

// Commit is a source that has no work tree.
type Commit struct {
	ID      string
	Objects string // the object folder of a git repository that holds it
}

// CheckCommit is Check for the files of a commit.
func (r *Recipe) CheckCommit(ctx context.Context, commit Commit, facts Facts) (Report, error) {
	d, err := r.dryRunOn(ctx, commit, facts)
	return d.report, err
}

func (r *Recipe) dryRunOn(ctx context.Context, commit Commit, facts Facts) (dryRun, error) {
	repo, err := gitfiles.NewScratch(commit.Objects)
	if err != nil {
		return dryRun{}, err
	}
	defer repo.Remove()
	d := dryRun{facts: facts, read: gitfiles.ReadTree(ctx, repo, commit.ID), objects: commit.Objects}
	err = d.run(ctx, r, r.Groups)
	return d, err
}

// TreeVersion is the version that a source tree gives for itself, or "" for a development branch.
// It refuses a folder that is no Paddle tree.
func TreeVersion(dir string) (string, error) {
	if !store.Exists(filepath.Join(dir, "paddle", "phi")) && !store.Exists(filepath.Join(dir, "cmake", "hip.cmake")) {
		return "", fmt.Errorf("%s holds neither paddle/phi nor cmake/hip.cmake. "+
			"Give the top folder of a Paddle source tree", dir)
	}
	text, _ := store.ReadText(filepath.Join(dir, "version.txt"))
	if version.Major(text) == 0 {
		return "", nil
	}
	return version.Numeric(text), nil
}

// Write edits plain files, such as a copy of the headers in Paddle's wheel. Given names, it applies
// only those groups, opt-in or not, skips their edits to absent files, and fails on a mismatch in the rest.
func (r *Recipe) Write(dir string, facts Facts, only ...string) (Report, error) {
	if err := r.checkKnown("the list of groups", only); err != nil {
		return Report{}, err
	}
	d, groups := dryRun{facts: facts, read: gitfiles.ReadFolder(dir), ignoreAbsent: len(only) > 0}, r.Groups
	if d.ignoreAbsent {
		d.facts.Partial = true // an ordinary patch cannot be applied in pieces
		groups = slices.DeleteFunc(slices.Clone(groups), func(g Group) bool { return !listed(only, g.Name) })
		for i := range groups {
			groups[i].Level = Required
		}
	}
	err := d.run(context.Background(), r, groups)
	if err = cmp.Or(err, d.report.Err()); err != nil {
		return d.report, err
	}
	return d.report, d.changed.Write(dir)
}
