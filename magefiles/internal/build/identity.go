package build

import (
	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
	"model-paddle/magefiles/internal/wheel"
)

// identity is the public part of the inputs, with what became of each group.
func (j *job) identity() wheel.Identity {
	in := j.inputs
	identity := wheel.Identity{
		SchemaVersion: store.SchemaVersion,
		Targets:       in.Options.Targets, WaveSize: j.wave, Python: version.MajorMinor(in.Options.Python),
		ROCm: in.Compiler.ROCm, HIP: in.Compiler.HIP, Compiler: in.Compiler.Version,
		Toolchain: in.Options.Toolchain, Image: in.Compiler.Image,
		Repository: in.Source.Repository, PaddleTag: in.Source.Revision.Ref, PaddleCommit: in.Source.Revision.Commit,
		Submodules: j.prepared.Submodules, RecipeHash: in.Recipe, Fallbacks: j.prepared.Fallbacks,
		LocalEdits: in.LocalWork != "", Variant: in.variant(),
		PrecompiledHeaders: in.Options.PrecompiledHeaders, Rehearsal: j.Rehearsal,
	}
	for _, result := range j.prepared.Report.Groups {
		group := wheel.Group{Name: result.Name, Status: result.Status, AtRisk: result.AtRisk}
		if result.LeftOut && result.Status != recipe.Mismatch {
			group.Status = "skipped"
		}
		identity.Groups = append(identity.Groups, group)
	}
	return identity
}
