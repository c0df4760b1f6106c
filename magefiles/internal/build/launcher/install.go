package launcher

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// hipccFlags holds options that hipcc adds to every compile.
const hipccFlags = "HIPCC_COMPILE_FLAGS_APPEND"

// Revision is an input of every wheel. Raise it with any change here that gives an object other bytes.
const Revision = 4

// Options describe one build. The source, the build folder and the venv lie in WorkDir.
type Options struct {
	Targets            []string
	PrecompiledHeaders bool
	DistccHosts        string // as DISTCC_HOSTS spells them
	ROCm               rocm.Install
	WorkDir, BuildDir  string
	Env                run.Env
	Jobs               int // compiles that this machine can run at once
	// AlwaysPreload is for WSL2, where Paddle has crashed as it loaded unless ROCm's runtime was preloaded.
	AlwaysPreload bool
}

// Setup is what configure and build need to go through the launcher.
type Setup struct {
	CMakeArgs []string // only PRECOMPILED_HEADERS changes these
	Env       run.Env
	// FallbackEnv is Env with ROCm's runtime preloaded, or nil if that is no different.
	FallbackEnv run.Env
	Jobs        int      // this machine's and the distcc workers'
	Notes       []string // for the user

	config *launchConfig
}

// Install puts the launcher in the work tree, and looks at ccache and the distcc workers.
// Call it before each build, holding the work tree's lock.
func Install(ctx context.Context, o Options) (Setup, error) {
	cfg := &launchConfig{
		SchemaVersion: store.SchemaVersion, WorkDir: o.WorkDir, BuildDir: o.BuildDir, LocalJobs: max(o.Jobs, 1),
		Compilers: []string{o.ROCm.CC, o.ROCm.CXX, o.ROCm.Hipcc, filepath.Join(o.ROCm.ClangDir, "clang++")},
		dir:       filepath.Join(o.WorkDir, "launcher"),
	}
	if err := cfg.createFolder(); err != nil {
		return Setup{}, fmt.Errorf("cannot install the compiler launcher: %w. "+
			"Check the disk, then run the command again", err)
	}
	cfg.PrefixMaps = prefixMaps(o.ROCm.Root, cfg.WorkDir, cfg.RealWorkDir)
	if err := cfg.setForcedInclude(ctx, o); err != nil {
		return Setup{}, err
	}
	makefile, err := cfg.writeMakefile()
	if err != nil {
		return Setup{}, err
	}

	name := plainName
	if o.PrecompiledHeaders {
		name = precompiledName
	}
	s := Setup{config: cfg, Jobs: cfg.LocalJobs, CMakeArgs: []string{
		"-DCCACHE_PATH=" + cfg.path(name),
		"-DCMAKE_C_COMPILER_LAUNCHER:STRING=", "-DCMAKE_CXX_COMPILER_LAUNCHER:STRING=",
		"-DCMAKE_JOB_POOLS=link=1", "-DCMAKE_JOB_POOL_LINK=link",
		// An absolute RPATH would leave its length in each library, even once packaging has replaced it.
		"-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON",
	}}
	// Third parties are CMake or Make projects of their own, which only the environment reaches.
	// The empty values above keep Paddle itself from being wrapped twice.
	s.Env = o.Env.With("CMAKE_C_COMPILER_LAUNCHER", cfg.path(plainName),
		"CMAKE_CXX_COMPILER_LAUNCHER", cfg.path(plainName), "MAKEFILES", makefile)
	// A HIP file of theirs may go to hipcc with no launcher at all.
	added := strings.Join(slices.Concat(cfg.PrefixMaps, cfg.ForcedInclude), " ")
	s.Env[hipccFlags] = strings.TrimSpace(o.Env[hipccFlags] + " " + added)
	if _, err := o.Env.LookPath("ccache"); err != nil {
		s.Env = s.Env.Prepend("PATH", cfg.path("shim"))
	}
	if !o.AlwaysPreload {
		s.deferGPURuntime()
	}

	if cfg.Ccache, err = cfg.findCcache(ctx, o); err != nil {
		s.Notes = append(s.Notes, err.Error())
	}
	if o.DistccHosts != "" {
		var notes []string
		cfg.Distcc, notes = cfg.findWorkers(ctx, o)
		s.Notes = append(s.Notes, notes...)
		if cfg.Distcc != nil {
			s.Jobs += cfg.Distcc.Slots
		}
	}
	if ctx.Err() != nil {
		return s, ctx.Err()
	}
	return s, store.WriteJSON(cfg.path(configFile), cfg)
}

// createFolder lays out the launcher's folder.
func (cfg *launchConfig) createFolder() (err error) {
	for _, dir := range []string{"scratch", "shim", pythonLinks} {
		if err := os.RemoveAll(cfg.path(dir)); err != nil {
			return err
		}
		if err := os.MkdirAll(cfg.path(dir), 0o755); err != nil {
			return err
		}
	}
	if err := cfg.copySelf(); err != nil {
		return err
	}
	for link, to := range map[string]string{
		precompiledName: plainName, missName: plainName,
		filepath.Join("shim", shimName): filepath.Join("..", plainName),
	} {
		if err := os.Symlink(to, cfg.path(link)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	cfg.RealWorkDir, err = filepath.EvalSymlinks(cfg.WorkDir)
	return err
}

// copySelf copies the running binary, which has no stable path under Mage, and may even have been replaced by now.
func (cfg *launchConfig) copySelf() error {
	binary, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return err
	}
	partial := cfg.scratch(plainName)
	if err := os.WriteFile(partial, binary, 0o755); err != nil {
		return err
	}
	return os.Rename(partial, cfg.path(plainName))
}

// prefixMaps hide the paths that stay absolute after relocate. Where two match, the later wins.
func prefixMaps(rocmRoot string, workDirs ...string) []string {
	var maps []string
	if rocmRoot != "/usr" && !strings.HasPrefix(rocmRoot, "/opt/") {
		maps = append(maps, "-ffile-prefix-map="+rocmRoot+"/=/opt/rocm/")
	}
	for _, dir := range slices.Compact(workDirs) {
		maps = append(maps, "-ffile-prefix-map="+dir+"/=../")
	}
	return maps
}
