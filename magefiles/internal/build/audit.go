package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
	"model-paddle/magefiles/internal/wheel"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

func (j *job) folder() string { return filepath.Join(cache.Wheelhouse(j.Settings.Cache), j.tree.Key()) }

// fingerprint covers all that a wheel depends on. The job count, ccache and distcc do not count.
func (j *job) fingerprint() string {
	s, p := j.Settings, j.prepared
	return store.Fingerprint(p.Revision, p.RecipeHash, p.Edits, j.toolchain(), j.python.BasePrefix, j.python.Version, s.Targets,
		cmake.Options("", j.python), s.ExtraCMakeArgs, s.PrecompiledHeaders, cmake.InheritedFlags(run.Environ()))
}

// finished finds a wheel that is still current. Ninja cannot tell, as Paddle's packaging is never
// up to date; and packaging again would change the SHA-256 that the wheel's verdict is for.
func (j *job) finished(ctx context.Context) (wheelhouse.Entry, bool) {
	entry, err := wheelhouse.Open(j.folder())
	if j.Goal != Wheel || err != nil || !j.sourceIsCurrent(ctx) || j.prepared.RecipeHash != j.recipe.Hash(j.facts()) {
		return entry, false
	}
	local, err := recipe.LocalWork(ctx, j.tree.Source())
	return entry, err == nil && local.Fingerprint == j.prepared.Edits && entry.Fingerprint == j.fingerprint()
}

func (j *job) reuse(ctx context.Context, entry wheelhouse.Entry) (wheelhouse.Entry, error) {
	j.UI.Step("Nothing has changed since this wheel was built")
	for _, warning := range j.prepared.Report.Warnings {
		j.UI.Warn("%s", warning)
	}
	// The recipe is the same, so a commit made since then describes the wheel too.
	if !entry.Committed() {
		entry.ToolCommit = git.Repo(j.Settings.Root).Describe(ctx)
	}
	return entry, errors.Join(entry.Save(), entry.MarkLast())
}

// deliver moves the wheel into the wheelhouse and audits it there. It stays, whatever the audit says.
func (j *job) deliver(ctx context.Context) (entry wheelhouse.Entry, err error) {
	j.UI.Step("Auditing the wheel")
	built, err := j.project.Wheel()
	if err != nil {
		return entry, err
	}
	entry = wheelhouse.Entry{
		Dir: j.folder(), File: filepath.Base(built), BuiltAt: time.Now().UTC(), ToolCommit: git.Repo(j.Settings.Root).Describe(ctx),
	}
	if entry.Identity, err = j.identity(ctx); err != nil {
		return entry, err
	}
	staged := filepath.Join(j.tree.Build(), "finished.whl")
	if err := wheel.Finish(ctx, built, staged, wheel.Finishing{
		Identity: entry.Identity, BuildDir: string(j.tree), Patchelf: filepath.Join(python.Venv(j.tree.Venv()).Bin(), "patchelf"),
	}); err != nil {
		return entry, err
	}
	if err := cache.Claim(entry.Dir); err != nil {
		return entry, err
	}
	if err := entry.Receive(staged); err != nil {
		return entry, err
	}
	// Only a release needs the patches, and a wheel with a user's own edits cannot be released.
	if err = os.RemoveAll(entry.Patches()); err == nil && !entry.Identity.LocalEdits {
		err = recipe.Export(ctx, j.tree.Source(), j.prepared.Revision.Commit, entry.Patches())
	}
	if err != nil && ctx.Err() == nil {
		j.UI.Warn("the wheel's patches were not exported, so it cannot be released: %v", err)
	}
	audit, err := wheel.Audit(ctx, entry.Wheel(), wheel.Expect{Targets: j.Settings.Targets, BuildDir: string(j.tree)})
	if err != nil {
		return entry, err
	}
	audit.Print(j.UI)
	if audit.OK {
		entry.Fingerprint = j.fingerprint()
	}
	if err := errors.Join(store.WriteJSON(entry.Audit(), audit), entry.Save(), entry.MarkLast()); err != nil || audit.OK {
		return entry, err
	}
	return entry, fmt.Errorf("the wheel failed its audit: %s\nIt is kept at %s. Run `go tool mage report` and open an issue with the result",
		audit.Problems[0], entry.Wheel())
}

func (j *job) identity(ctx context.Context) (wheel.Identity, error) {
	compiler, err := j.rocm.CompilerVersion(ctx)
	p := j.prepared
	identity := wheel.Identity{
		SchemaVersion: store.SchemaVersion,
		Targets:       j.Settings.Targets, WaveSize: j.wave, Python: version.MajorMinor(j.python.Version),
		ROCm: j.rocm.Version, HIP: j.rocm.HIPVersion, Compiler: compiler,
		PaddleTag: p.Revision.Ref, PaddleCommit: p.Revision.Commit, Submodules: p.Submodules,
		RecipeHash: p.RecipeHash, Fallbacks: p.Fallbacks, LocalEdits: p.Edits != "",
		PrecompiledHeaders: j.Settings.PrecompiledHeaders, Rehearsal: j.Rehearsal,
	}
	for _, result := range p.Report.Groups {
		group := wheel.Group{Name: result.Name, Status: result.Status, AtRisk: result.AtRisk}
		if result.LeftOut && result.Status != recipe.Mismatch {
			group.Status = "skipped"
		}
		identity.Groups = append(identity.Groups, group)
	}
	return identity, err
}
