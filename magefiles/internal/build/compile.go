package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/sys/ui"
)

// compile orders the work so that a network fault or a wrong edit shows first.
func (j *job) compile(ctx context.Context) error {
	p := &j.project
	p.StartLog("build")
	j.UI.Step("Building with -j%d (log: %s)", p.Jobs, j.tree.Log("build"))
	// With -keepGoing, one Ninja run meets every failure that it can reach, and each only once.
	inPhases := !j.KeepGoing || j.Goal == Early
	var graph cmake.Graph
	err := j.timed("third parties", func() (err error) {
		if graph, err = j.buildOrFallBack(ctx); err != nil || !inPhases {
			return err
		}
		return p.Ninja(ctx, "third parties", graph.ThirdParties()...)
	})
	if err == nil && inPhases {
		err = j.timed("patched files", func() error {
			return p.CompilePatched(ctx, graph, j.prepared.Revision.Commit, j.launcher.Stats().Ccache)
		})
	}
	if err != nil || j.Goal == Early {
		return err
	}
	return j.timed("Paddle", func() error {
		// Packaging needs what this generates, and does not say so.
		if err := p.Ninja(ctx, "code generation", "op_map_codegen"); err != nil {
			return err
		}
		// setuptools would pack whatever an earlier packaging left here.
		if err := os.RemoveAll(filepath.Join(j.tree.Build(), "python", "build")); err != nil {
			return err
		}
		return p.Ninja(ctx, "Paddle", cmake.WheelTarget)
	})
}

func (j *job) summarize() {
	var phases, slowest []string
	for _, phase := range j.attempt.Phases {
		if phase.Seconds >= 0.05 {
			phases = append(phases, phase.Name+" "+ui.Duration(time.Duration(phase.Seconds*float64(time.Second))))
		}
	}
	for _, timing := range j.project.Slowest(j.attempt.StartedAt, 3) {
		slowest = append(slowest, timing.Name+" "+ui.Duration(timing.Took))
	}
	j.UI.Step("Built in %s", ui.Duration(time.Since(j.attempt.StartedAt)))
	row := func(name, value string) { j.UI.Info("    %-12s %s", name, value) }
	row("phases", strings.Join(phases, ", "))
	stats := j.launcher.Stats()
	compiles := fmt.Sprintf("%d run, without ccache", stats.Misses)
	if stats.Ccache {
		compiles = fmt.Sprintf("%d ccache hits, %d run", stats.Hits, stats.Misses)
	}
	if j.Settings.PrecompiledHeaders {
		compiles += fmt.Sprintf(", %d with precompiled headers", stats.Precompiled)
	}
	if j.Settings.DistccHosts != "" {
		compiles += fmt.Sprintf(", %d on distcc workers", stats.Remote)
	}
	row("compiles", compiles)
	if j.project.PeakMemory > 0 {
		row("peak memory", ui.Size(j.project.PeakMemory))
	}
	if len(slowest) > 0 {
		row("slowest", strings.Join(slowest, ", "))
	}
}
