package build

import (
	"context"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/build/checkout"
	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/build/source"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// readRecords takes up where the last run on this tree stopped. A remote branch moves only on `prepare`, so that
// a stopped build resumes on the commit that it began with.
func (j *job) readRecords(ctx context.Context) error {
	s := j.Settings
	if store.ReadJSON(j.tree.Record("prepare"), &j.prepared) != nil {
		// A new tree inherits the fallbacks of the wheel that an earlier one built, so that the wheel stays current.
		earlier, _ := wheelhouse.Open(j.wheelDir())
		j.prepared = prepared{Fallbacks: earlier.Identity.Fallbacks}
		return nil
	}
	recorded := j.prepared.Revision
	switch {
	case !store.Exists(j.tree.Source()) || !strings.HasPrefix(recorded.Commit, s.PaddleCommit):
	case source.IsLocal(s):
		revision, err := j.resolve(ctx) // the fetch meets any error again, and explains it
		j.sourceIsCurrent = err == nil && revision.Commit == recorded.Commit
	default:
		j.sourceIsCurrent = j.Goal != Prepare || recorded.IsTag
	}
	return nil
}

func (j *job) wheelDir() string {
	return filepath.Join(cache.Wheelhouse(j.Settings.Cache), j.tree.Key())
}

// wheelInput covers the source, the recipe, the user's edits to tracked files, ROCm's version and the options.
func (j *job) wheelInput() string {
	s, p := j.Settings, j.prepared
	return store.Fingerprint(p.Revision, p.RecipeHash, p.Edits, j.toolchain(), j.python.BasePrefix, j.python.Version,
		s.Targets, cmake.Options("", j.python), s.ExtraCMakeArgs, s.PrecompiledHeaders, cmake.InheritedFlags(run.Environ()))
}

// findWheel looks for one that is still current. Ninja cannot tell, as Paddle's packaging is never up to date.
func (j *job) findWheel(ctx context.Context) error {
	entry, err := wheelhouse.Open(j.wheelDir())
	if err != nil || !j.sourceIsCurrent || j.prepared.RecipeHash != j.recipe.Hash(j.facts()) {
		return nil
	}
	local, err := checkout.LocalWork(ctx, j.tree.Source())
	if err == nil && local.Fingerprint == j.prepared.Edits && entry.Fingerprint == j.wheelInput() {
		j.wheel, j.wheelIsCurrent = entry, true
	}
	return nil
}
