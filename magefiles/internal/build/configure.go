package build

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/build/launcher"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

func (j *job) configure(ctx context.Context) error {
	if err := run.RaiseOpenFiles(); err != nil {
		return fmt.Errorf("cannot raise the open-file limit: %w. Run `ulimit -n 4096` and try again", err)
	}
	// Ninja does not notice that the compiler behind an unchanged command is another one.
	err := j.once("toolchain", j.toolchain(), false, func() error { return cache.Remove(j.tree.Build()) })
	if err != nil {
		return err
	}
	args, err := j.equip(ctx)
	if err != nil {
		return err
	}
	if err := j.repatchThirdParties(); err != nil {
		return err
	}
	gone := !store.Exists(filepath.Join(j.tree.Build(), "build.ninja"))
	// Ninja reruns CMake when one of its files changes, but not when a file that it globs for appears.
	input := store.Fingerprint(args, j.prepared.Revision, slices.Sorted(maps.Keys(j.project.Groups)),
		j.recorded("venv"), cmake.InheritedFlags(j.project.Env))
	return j.once("configure", input, gone, func() error {
		j.UI.Step("Configuring (log: %s)", j.tree.Log("configure"))
		err := j.project.Configure(ctx, args)
		if missing := j.prepared.MissingSubmodules; err != nil && len(missing) > 0 {
			return fmt.Errorf("%w\nIf your options need %s, which could not be fetched, run `go tool mage prepare` to try again",
				err, strings.Join(missing, " or "))
		}
		return err
	})
}

// plain gives CMake's arguments and the environment as the reference build has them, with no launcher.
func (p plan) plain(s config.Settings, machine host.Host, release string) ([]string, run.Env, error) {
	env := machine.RuntimeEnv(run.Environ(), p.rocm, s.Targets)
	toolchainArgs, env, err := cmake.Toolchain(p.rocm, filepath.Join(string(p.tree), "toolchain"), env)
	targetArgs, env := cmake.TargetSettings(s.Targets, env)
	return slices.Concat(cmake.Options(p.tree, p.python), toolchainArgs, targetArgs), cmake.Environment(env, p.tree, release), err
}

// Plain is how to configure the prepared tree by hand, for the benchmark's peers.
func Plain(ctx context.Context, s config.Settings) (cmakeArgs []string, env run.Env, err error) {
	p, last, err := lastPrepared(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	return p.plain(s, host.Read(ctx, s.SysRoot, p.rocm), last.Revision.Release())
}

// equip settles the project's environment and job count, and returns CMake's arguments.
func (j *job) equip(ctx context.Context) ([]string, error) {
	s := j.Settings
	if j.machine == nil {
		j.machine = new(host.Read(ctx, s.SysRoot, j.rocm))
	}
	args, env, err := j.plain(s, *j.machine, j.prepared.Revision.Release())
	if err != nil {
		return nil, err
	}
	setup, err := launcher.Install(ctx, launcher.Options{
		Settings: s, ROCm: j.rocm, WorkDir: string(j.tree), SourceDir: j.tree.Source(), BuildDir: j.tree.Build(),
		Env: env, Jobs: cmp.Or(s.Jobs, j.machine.Jobs()),
	})
	if err != nil {
		return nil, err
	}
	for _, note := range setup.Notes {
		j.UI.Info("    %s", note)
	}
	j.launcher, j.project.Env, j.project.Jobs = &setup, setup.Env, setup.Jobs
	j.project.Groups = map[string][]string{}
	for _, group := range j.prepared.Report.Groups {
		for _, file := range group.Files {
			j.project.Groups[file] = append(j.project.Groups[file], group.Name)
		}
	}
	return slices.Concat(args, setup.CMakeArgs, s.ExtraCMakeArgs), nil
}

// repatchThirdParties makes a third party run its patch step again when the recipe's part in that step
// has changed, which CMake does not notice. That part is every file of the groups that edit its CMake file.
func (j *job) repatchThirdParties() error {
	externals, _ := filepath.Glob(filepath.Join(j.tree.Source(), "cmake", "external", "*.cmake"))
	for _, external := range externals {
		file, _ := filepath.Rel(j.tree.Source(), external)
		var texts []string
		for _, other := range slices.Sorted(maps.Keys(j.project.Groups)) {
			if slices.ContainsFunc(j.project.Groups[other], func(g string) bool { return slices.Contains(j.project.Groups[file], g) }) {
				text, _ := os.ReadFile(filepath.Join(j.tree.Source(), other))
				texts = append(texts, string(text))
			}
		}
		name := strings.TrimSuffix(filepath.Base(external), ".cmake")
		if len(texts) == 0 {
			continue
		}
		err := j.once("patch-"+name, store.Fingerprint(texts), false, func() error {
			return os.RemoveAll(filepath.Join(j.tree.Build(), "third_party", name, "src", "extern_"+name+"-stamp", "extern_"+name+"-patch"))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
