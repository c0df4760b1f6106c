package build

import (
	"context"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/build/cmake"
)

// inOnePass is true with -keepGoing: one Ninja run then meets every failure that it can reach, and each only once.
func (j *job) inOnePass() bool { return j.KeepGoing && j.Goal == Wheel }

func (j *job) buildThirdParties(ctx context.Context) error {
	return j.project.Ninja(ctx, "third parties", j.graph.ThirdParties()...)
}

func (j *job) compilePatched(ctx context.Context) error {
	return j.project.CompilePatched(ctx, j.graph, j.prepared.Revision.Commit, j.launcher.Stats().Ccache)
}

func (j *job) compileAndPackage(ctx context.Context) error {
	// Packaging needs what this generates, and does not say so.
	if err := j.project.Ninja(ctx, "code generation", "op_map_codegen"); err != nil {
		return err
	}
	// setuptools would pack whatever an earlier packaging left here.
	if err := os.RemoveAll(filepath.Join(j.tree.Build(), "python", "build")); err != nil {
		return err
	}
	return j.project.Ninja(ctx, "Paddle", cmake.WheelTarget)
}
