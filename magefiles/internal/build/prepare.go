package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/build/source"
	"model-paddle/magefiles/internal/build/wavescan"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
)

// prepared is the record of a tree that holds its source, its recipe and its submodules.
type prepared struct {
	SchemaVersion int               `json:"schema_version"`
	Revision      source.Revision   `json:"revision"`
	Version       string            `json:"paddle_version"`
	Submodules    map[string]string `json:"submodules"`
	RecipeHash    string            `json:"recipe_hash"`
	Report        recipe.Report     `json:"report"`
	Edits         string            `json:"local_edits"` // a fingerprint of the user's own, or ""
	// MissingSubmodules are unused ones that could not be fetched.
	MissingSubmodules []string `json:"missing_submodules,omitempty"`
	// Fallbacks are the groups that the tool switched on, after a third party failed to build.
	Fallbacks []string `json:"fallbacks,omitempty"`
}

func (p prepared) warned() bool {
	return slices.ContainsFunc(p.Report.Groups, func(g recipe.Result) bool {
		return g.LeftOut && (g.Status == recipe.Mismatch || len(g.AtRisk) > 0)
	})
}

func (j *job) facts() recipe.Facts {
	s := j.Settings
	return recipe.Facts{
		Paddle: j.prepared.Version, ROCm: j.rocm.Version, Targets: s.Targets, Partial: j.Rehearsal,
		Enable: slices.Concat(s.PatchesEnable, j.fallbacks()), Skip: s.PatchesSkip,
	}
}

func (j *job) mirrors() source.Mirrors {
	return source.Mirrors{Dir: cache.Sources(realPath(j.Settings.Cache)), UI: j.UI, Pause: pause}
}

// resolve is the revision that the settings name now.
func (j *job) resolve(ctx context.Context) (source.Revision, error) {
	if j.revision == nil {
		revision, err := j.mirrors().Resolve(ctx, j.Settings)
		if err != nil {
			return revision, err
		}
		j.revision = &revision
	}
	return *j.revision, nil
}

// sourceIsCurrent says whether the revision on record is still the one to build. A remote branch
// moves only on `prepare`, so that a stopped build resumes on the commit that it began with.
func (j *job) sourceIsCurrent(ctx context.Context) bool {
	s := j.Settings
	if store.ReadJSON(j.tree.Record("prepare"), &j.prepared) != nil || !store.Exists(j.tree.Source()) ||
		!strings.HasPrefix(j.prepared.Revision.Commit, s.PaddleCommit) {
		return false
	}
	if source.IsLocal(s) {
		revision, err := j.resolve(ctx)
		return err == nil && revision.Commit == j.prepared.Revision.Commit
	}
	return j.Goal != Prepare || j.prepared.Revision.IsTag
}

func (j *job) prepare(ctx context.Context) (err error) {
	s, tree, p := j.Settings, j.tree.Source(), &j.prepared
	if !j.sourceIsCurrent(ctx) {
		j.UI.Step("Fetching Paddle from %s", s.Values["PADDLE_REPO"])
		if p.Revision, err = j.resolve(ctx); err != nil {
			return err
		}
		if err := source.Checkout(ctx, tree, s.PaddleRepo, p.Revision); err != nil {
			return err
		}
		p.Version = source.Version(ctx, tree, p.Revision)
	}
	if source.IsLocal(s) {
		if changed, _ := git.Repo(s.PaddleRepo).Output(ctx, "diff", "--name-only", "--ignore-submodules", "HEAD"); changed != "" {
			j.UI.Warn("%s has uncommitted edits, which are not built. Commit them there and run this again", s.PaddleRepo)
		}
	}
	j.warnOfVersions()
	// The recipe goes first: a mismatch then shows before gigabytes of submodules are fetched.
	j.UI.Step("Applying the recipe to %s (commit %.12s)", p.Revision.Ref, p.Revision.Commit)
	if err := j.applyRecipe(ctx); err != nil {
		return err
	}
	j.tellRecipe()
	scanned := store.Fingerprint(p.Revision.Commit, p.RecipeHash, p.Edits)
	if err := j.once("wave-scan", scanned, j.Goal == Prepare, func() error { return j.scan(ctx) }); err != nil {
		return err
	}
	submodules, err := j.mirrors().Submodules(ctx, tree, source.Rules{
		Skipped: j.recipe.Paddle.SkippedSubmodules, Unused: j.recipe.Paddle.UnusedSubmodules, RetryMissing: j.Goal == Prepare,
	})
	if err != nil {
		return err
	}
	p.Submodules, p.MissingSubmodules = submodules.Commits, submodules.Missing
	return j.savePrepared()
}

func (j *job) applyRecipe(ctx context.Context) (err error) {
	p := &j.prepared
	if p.Report, err = j.recipe.Apply(ctx, j.tree.Source(), p.Revision.Commit, j.facts()); err != nil {
		return err
	}
	local, err := recipe.LocalWork(ctx, j.tree.Source())
	p.RecipeHash, p.Fallbacks, p.Edits = j.recipe.Hash(j.facts()), j.fallbacks(), local.Fingerprint
	return err
}

func (j *job) savePrepared() error {
	j.prepared.SchemaVersion = store.SchemaVersion
	return store.WriteJSON(j.tree.Record("prepare"), j.prepared)
}

// logFetch keeps git's whole output of a failed fetch, for the user and for `report`.
func (j *job) logFetch(err error) error {
	failure, ok := errors.AsType[*source.FetchError](err)
	if !ok || store.Write(j.tree.Log("prepare"), []byte(failure.Output+"\n"), 0o644) != nil {
		return err
	}
	j.attempt.Log = j.tree.Log("prepare")
	return fmt.Errorf("%w\nLog: %s", err, j.attempt.Log)
}

func (j *job) tellRecipe() {
	applied := 0
	for _, group := range j.prepared.Report.Groups {
		switch {
		case group.Status == recipe.Applies:
			applied++
		case !group.LeftOut && (group.Level != recipe.OptIn || slices.Contains(j.Settings.PatchesEnable, group.Name)):
			j.UI.Info("    %s steps aside (%s): %s", group.Name, group.Status, group.Detail)
		}
	}
	j.UI.Info("    %d groups are applied in %s", applied, j.tree.Source())
	for _, warning := range j.prepared.Report.Warnings {
		j.UI.Warn("%s", warning)
	}
}

func (j *job) scan(ctx context.Context) error {
	sites, err := wavescan.Scan(ctx, j.tree.Source(), j.patches())
	if err != nil || len(sites) == 0 {
		return err
	}
	lines := make([]string, len(sites))
	for i, site := range sites {
		lines[i] = site.String()
	}
	const shown = 8
	log := j.tree.Log("wave-sites")
	j.UI.Warn("%d places depend on the wave size and have not been reviewed; `verify` checks the operators that OCR uses. "+
		"All are in %s; docs/wave-size.md explains them\n    %s", len(sites), log, strings.Join(lines[:min(shown, len(lines))], "\n    "))
	return store.Write(log, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

func (j *job) venv(ctx context.Context) error {
	gone := !store.Exists(python.Venv(j.tree.Venv()).Python())
	_, requirements := j.project.Requirements()
	return j.once("venv", store.Fingerprint(j.python.BasePrefix, j.python.Version, requirements), gone, func() error {
		j.UI.Step("Installing CMake, Ninja and Paddle's Python requirements")
		return j.project.MakeVenv(ctx, j.python.Executable)
	})
}

// Prepared is the source tree that the settings name, and the commit that its recipe starts from.
func Prepared(ctx context.Context, s config.Settings) (tree, baseCommit string, err error) {
	p, last, err := lastPrepared(ctx, s)
	return p.tree.Source(), last.Revision.Commit, err
}

func lastPrepared(ctx context.Context, s config.Settings) (p plan, last prepared, err error) {
	if p, err = newPlan(ctx, s, false); err != nil {
		return p, last, err
	}
	err = store.ReadJSON(p.tree.Record("prepare"), &last)
	if errors.Is(err, fs.ErrNotExist) || !store.Exists(p.tree.Source()) {
		err = fmt.Errorf("%s has not been prepared. Run `go tool mage prepare`", p.tree.Key())
	}
	return p, last, err
}
