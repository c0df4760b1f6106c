package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// hipccFlags holds options that hipcc adds to every compile.
const hipccFlags = "HIPCC_COMPILE_FLAGS_APPEND"

// Options describe one build. The source, the build folder and the venv lie in WorkDir.
type Options struct {
	Settings                     config.Settings
	ROCm                         rocm.Install
	WorkDir, SourceDir, BuildDir string
	Env                          run.Env
	Jobs                         int // compiles that this machine can run at once
}

// Setup is what configure and build need to go through the launcher.
type Setup struct {
	CMakeArgs []string // these change with PRECOMPILED_HEADERS alone
	Env       run.Env
	Jobs      int      // this machine's and the distcc workers'
	Notes     []string // for the user

	plan *plan
}

// Install puts the launcher in the work tree, and looks at ccache and the distcc workers.
// Call it before each build, holding the work tree's lock.
func Install(ctx context.Context, o Options) (Setup, error) {
	p := &plan{
		SchemaVersion: store.SchemaVersion, WorkDir: o.WorkDir, BuildDir: o.BuildDir, LocalJobs: max(o.Jobs, 1),
		Compilers: []string{o.ROCm.CC, o.ROCm.CXX, o.ROCm.Hipcc, filepath.Join(o.ROCm.ClangDir, "clang++")},
		dir:       filepath.Join(o.WorkDir, "launcher"),
	}
	if err := p.place(); err != nil {
		return Setup{}, fmt.Errorf("cannot install the compiler launcher: %w. Check the disk, then run the command again", err)
	}
	p.PrefixMaps = prefixMaps(o.ROCm.Root, p.WorkDir, p.RealWorkDir)
	if err := p.planForcedInclude(ctx, o); err != nil {
		return Setup{}, err
	}
	makefile, err := p.writeMakefile()
	if err != nil {
		return Setup{}, err
	}

	name := plainName
	if o.Settings.PrecompiledHeaders {
		name = precompiledName
	}
	s := Setup{plan: p, Jobs: p.LocalJobs, CMakeArgs: []string{
		"-DCCACHE_PATH=" + p.path(name),
		"-DCMAKE_C_COMPILER_LAUNCHER:STRING=", "-DCMAKE_CXX_COMPILER_LAUNCHER:STRING=",
		"-DCMAKE_JOB_POOLS=link=1", "-DCMAKE_JOB_POOL_LINK=link",
	}}
	// Third parties are CMake or Make projects of their own, which only the environment reaches.
	// The empty values above keep Paddle itself from being wrapped twice.
	s.Env = o.Env.With("CMAKE_C_COMPILER_LAUNCHER", p.path(plainName), "CMAKE_CXX_COMPILER_LAUNCHER", p.path(plainName),
		"MAKEFILES", makefile)
	// Their HIP files go to hipcc with no launcher at all.
	s.Env[hipccFlags] = strings.TrimSpace(o.Env[hipccFlags] + " " + strings.Join(slices.Concat(p.PrefixMaps, p.ForcedInclude), " "))
	if _, err := o.Env.LookPath("ccache"); err != nil {
		s.Env = s.Env.Prepend("PATH", p.path("shim"))
	}

	if p.Ccache, err = p.findCcache(ctx, o); err != nil {
		s.Notes = append(s.Notes, err.Error())
	}
	if o.Settings.DistccHosts != "" {
		var notes []string
		p.Farm, notes = p.findFarm(ctx, o)
		s.Notes = append(s.Notes, notes...)
		if p.Farm != nil {
			s.Jobs += p.Farm.Slots
		}
	}
	if ctx.Err() != nil {
		return s, ctx.Err()
	}
	return s, store.WriteJSON(p.path(planFile), p)
}

// place lays out the launcher's folder.
func (p *plan) place() (err error) {
	for _, dir := range []string{"scratch", "shim", pythonLinks} {
		if err := os.RemoveAll(p.path(dir)); err != nil {
			return err
		}
		if err := os.MkdirAll(p.path(dir), 0o755); err != nil {
			return err
		}
	}
	if err := p.copySelf(); err != nil {
		return err
	}
	for link, to := range map[string]string{
		precompiledName: plainName, missName: plainName, filepath.Join("shim", shimName): filepath.Join("..", plainName),
	} {
		if err := os.Symlink(to, p.path(link)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	p.RealWorkDir, err = filepath.EvalSymlinks(p.WorkDir)
	return err
}

// copySelf copies the running binary, which has no stable path under Mage, and may even have been replaced by now.
func (p *plan) copySelf() error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	partial := p.scratch(plainName)
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, self)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, p.path(plainName))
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
