package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"model-paddle/magefiles/internal/build/checkout"
	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
	"model-paddle/magefiles/internal/wheel"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// storeAndAudit moves the wheel into the wheelhouse and audits it there. It stays, whatever the audit says.
func (j *job) storeAndAudit(ctx context.Context) (err error) {
	j.UI.Step("Auditing the wheel")
	if j.wheel, err = j.store(ctx); err != nil {
		return err
	}
	audit, err := wheel.Audit(ctx, j.wheel.Wheel(), wheel.Expect{Targets: j.Settings.Targets, BuildDir: string(j.tree)})
	if err != nil {
		return err
	}
	audit.Print(j.UI)
	if audit.OK {
		j.wheel.Fingerprint = j.wheelInput()
	}
	err = errors.Join(store.WriteJSON(j.wheel.Audit(), audit), j.wheel.Save(), j.wheel.MarkLast())
	if err != nil || audit.OK {
		return err
	}
	return fmt.Errorf("the wheel failed its audit: %s\nIt is kept at %s. Run %s and open an issue with the result",
		audit.Problems[0], j.wheel.Wheel(), self.Command("report"))
}

// store finishes the wheel that Paddle packaged, and puts it in the wheelhouse with its patches.
func (j *job) store(ctx context.Context) (entry wheelhouse.Entry, err error) {
	built, err := j.project.Wheel()
	if err != nil {
		return entry, err
	}
	entry = wheelhouse.Entry{
		Dir: j.wheelDir(), File: filepath.Base(built), BuiltAt: time.Now().UTC(),
		ToolCommit: git.Repo(j.Settings.Root).Describe(ctx),
	}
	if entry.Identity, err = j.identity(ctx); err != nil {
		return entry, err
	}
	staged := filepath.Join(j.tree.Build(), "finished.whl")
	patchelf := filepath.Join(python.Venv(j.tree.Venv()).Bin(), "patchelf")
	finishing := wheel.Finishing{Identity: entry.Identity, BuildDir: string(j.tree), Patchelf: patchelf}
	if err := wheel.Finish(ctx, built, staged, finishing); err != nil {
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
		err = checkout.Export(ctx, j.tree.Source(), j.prepared.Revision.Commit, entry.Patches())
	}
	if err != nil && ctx.Err() == nil {
		j.UI.Warn("the wheel's patches were not exported, so it cannot be released: %v", err)
	}
	return entry, nil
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
