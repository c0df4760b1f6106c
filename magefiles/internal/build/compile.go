package build

import (
	"context"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/build/cmake"
)

// inOnePass is true with -keepGoing: one Ninja run then meets every failure that it can reach, and each only once.
func (j *job) inOnePass() bool { return j.KeepGoing && j.Goal == Wheel }

// startBuild reads what CMake generated. If that is damaged, configuring again replaces it.
func (j *job) startBuild(ctx context.Context) error {
	j.project.StartLog("build")
	j.UI.Step("Building with -j%d (log: %s)", j.project.Jobs, j.tree.Log("build"))
	if err := j.readGraph(ctx); err == nil || ctx.Err() != nil {
		return err
	}
	if err := j.configure(ctx); err != nil {
		return err
	}
	return j.readGraph(ctx)
}

func (j *job) readGraph(ctx context.Context) error {
	return j.watchThirdParties(ctx, func() (err error) { // Ninja may rerun CMake
		j.graph, err = j.project.Graph(ctx)
		return err
	})
}

func (j *job) buildThirdParties(ctx context.Context) error {
	return j.watchThirdParties(ctx, func() error { return j.project.Ninja(ctx, "third parties", j.graph.ThirdParties()...) })
}

func (j *job) compilePatched(ctx context.Context) error {
	return j.local.Watch(ctx, false, func() error {
		return j.project.CompilePatched(ctx, j.graph, j.prepared.Revision.Commit, j.launcher.Stats().Ccache)
	})
}

func (j *job) compileAndPackage(ctx context.Context) error {
	build := func() error { return j.buildWheelTarget(ctx) }
	if j.inOnePass() {
		return j.watchThirdParties(ctx, build)
	}
	return j.local.Watch(ctx, false, build)
}

func (j *job) buildWheelTarget(ctx context.Context) error {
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
