package patch

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"model-paddle/magefiles/internal/store"
	"model-paddle/magefiles/internal/version"
)

// Check says what each group would do to the files in dir, and changes nothing. A mismatch is
// not its error: see Report.Err.
func (r *Recipe) Check(ctx context.Context, dir string, facts Facts) (Report, error) {
	objects, _ := gitPath(ctx, dir, "objects") // a plain folder has none
	p := plan{facts: facts, read: readFolder(dir), objects: objects}
	err := p.run(ctx, r, r.Groups)
	return p.report, err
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
// only those groups, opt-in or not, passes over their edits to absent files, and fails on any mismatch.
func (r *Recipe) Write(dir string, facts Facts, only ...string) (Report, error) {
	if err := r.known("the list of groups", only); err != nil {
		return Report{}, err
	}
	p, groups := plan{facts: facts, read: readFolder(dir), partial: len(only) > 0}, r.Groups
	if p.partial {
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
