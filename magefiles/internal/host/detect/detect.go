// Package detect judges whether this host can build and run a wheel, and says what to change.
package detect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/gfx"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// Needs is what a build asks of the host.
type Needs struct {
	Disk, Memory int64 // bytes; Memory includes swap
	// Wait is how long the test compiles may take. Zero keeps the whole run under 5 seconds;
	// a build has time to wait for a slow compiler's answer.
	Wait time.Duration
}

// Paddle is what a real build needs: a source tree, its mirror, the objects and a compiler cache; and the last link.
func Paddle() Needs { return Needs{Disk: 20 << 30, Memory: 16 << 30} }

// inspector holds what the checks share.
type inspector struct {
	settings config.Settings
	needs    Needs
	env      run.Env
	top      string // system folders such as /usr are looked for below it
	install  rocm.Install
	host     host.Host
}

// Run makes every check. It changes nothing on the host.
func Run(ctx context.Context, settings config.Settings, needs Needs) Report {
	return inspector{settings: settings, needs: needs, env: run.Environ(), top: "/"}.run(ctx)
}

func (in inspector) run(parent context.Context) Report {
	ctx, cancel := context.WithTimeout(parent, cmp.Or(in.needs.Wait, 4*time.Second))
	defer cancel()
	var rocmErr error
	in.install, rocmErr = host.FindROCm(ctx, in.settings)

	// Whatever starts a program runs side by side, so that a slow one delays no other.
	var group sync.WaitGroup
	var python, headers []Check
	early := in // a copy, since in.host is written while these run
	group.Go(func() { python = early.python(ctx) })
	group.Go(func() { headers = early.headers(ctx) })
	in.host = host.Read(parent, in.settings.SysRoot, in.install)
	compiles := in.compiles(ctx)
	group.Wait()

	report := Report{
		SchemaVersion: store.SchemaVersion, Host: in.host, ROCm: in.install, GPUs: []GPU{},
		Checks: slices.Concat(in.gpu(), in.targets(), in.rocm(rocmErr), headers, compiles,
			python, in.tools(), in.resources(), in.conflicts()),
		Settings: map[string]string{}, Recommended: in.recommended(),
	}
	for _, gpu := range in.host.GPUs {
		report.GPUs = append(report.GPUs, GPU{gpu, gfx.Builtin().Tier(gpu.Target, in.install.Version)})
	}
	maps.Copy(report.Settings, in.settings.Values)
	report.Settings["ROCM_PATH"] = cmp.Or(in.settings.ROCmPath, in.install.Root)
	report.Settings[jobsKey] = strconv.Itoa(cmp.Or(in.settings.Jobs, in.host.Jobs()))
	report.finish(in.packageManager())
	return report
}

const (
	targetsKey = "AMDGPU_TARGETS"
	jobsKey    = "CMAKE_BUILD_PARALLEL_LEVEL"
)

// CheckDefaultTarget stops a build that would spend hours on the default target while the host's GPU is another.
// A target that the user chose always passes, since the wheel may be meant for another machine.
func CheckDefaultTarget(s config.Settings, h host.Host, install rocm.Install) error {
	in := inspector{settings: s, host: h, install: install}
	gpu, uncovered := in.uncoveredGPU()
	if !uncovered || s.Chosen[targetsKey] != "" {
		return nil
	}
	return fmt.Errorf("this host's GPU is %s, and the default target is %s. "+
		"Put this line in local.env, and run the command again:\n  %s\n"+
		"To build for another machine, use %s instead",
		gpu.Target, strings.Join(s.Targets, ", "), gfx.Setting(in.advisedTargets()...), gfx.Setting(s.Targets...))
}

// uncoveredGPU gives the host's best GPU, and true if a wheel for the targets in force would run on none of its GPUs.
// A card that only lacks its driver counts as one of them.
func (in inspector) uncoveredGPU() (host.GPU, bool) {
	gpus := slices.Concat(in.host.GPUs, in.host.Undriven)
	own := host.Host{GPUs: slices.DeleteFunc(gpus, func(g host.GPU) bool { return g.Target == "" })}
	best, found := own.Best()
	return best, found && !own.Serves(in.settings.Targets)
}

func (in inspector) rocmVersion() string { return cmp.Or(in.install.Version, in.settings.ROCmVersion) }

// advisedTargets are the targets to recommend: ones that run on this host, and that this ROCm can compile for.
func (in inspector) advisedTargets() []string {
	if gpu, uncovered := in.uncoveredGPU(); uncovered {
		return []string{gfx.ForROCm(gpu.Target, in.rocmVersion())}
	}
	targets := slices.Clone(in.settings.Targets)
	for i, target := range targets {
		if gfx.CheckROCm(target, in.rocmVersion()) != nil {
			targets[i] = gfx.ForROCm(target, in.rocmVersion())
		}
	}
	return store.SortedSet(targets)
}

// buildTargets are the ones worth checking: the user's choice, or else what the user is about to be told to choose.
func (in inspector) buildTargets() []string {
	if in.settings.Chosen[targetsKey] != "" {
		return in.settings.Targets
	}
	return in.advisedTargets()
}

// supportedTargets is buildTargets without those that this ROCm has dropped, which fail a check of their own.
func (in inspector) supportedTargets() []string {
	dropped := func(target string) bool { return gfx.CheckROCm(target, in.install.Version) != nil }
	return slices.DeleteFunc(slices.Clone(in.buildTargets()), dropped)
}

func (in inspector) recommended() map[string]string {
	advice := map[string]string{targetsKey: strings.Join(in.advisedTargets(), ";"), jobsKey: strconv.Itoa(in.host.Jobs())}
	if in.install.Root != "" {
		advice["ROCM_PATH"], advice["ROCM_VERSION"] = in.install.Root, in.install.Version
	}
	return advice
}
