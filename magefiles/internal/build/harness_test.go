package build

import (
	"archive/zip"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"model-paddle/magefiles/internal/build/launcher"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/fakes/releasetest"
	"model-paddle/magefiles/internal/dev/fakes/rocmtest"
	"model-paddle/magefiles/internal/dev/fakes/wheeltest"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
)

// The test binary is what a build installs as its compiler launcher.
func TestMain(m *testing.M) {
	if launcher.Invoked() {
		os.Exit(launcher.Main())
	}
	os.Exit(m.Run())
}

// compiler writes its version, its flags and its input into the object, and notes each compile. It fails on a source
// that says "broken", and runs the test's hook if there is one.
const compiler = `#!/bin/sh
case " $* " in " --version "*) echo clang 22; exit ;; *" -E "*) exit ;; esac
source=$1 object=$2; shift 2
basename $source >>"$COMPILED"
grep -q broken $source && { echo "$source:1:1: error: expected expression"; exit 1; }
{ echo "compiler VERSION $*"; cat $source; } >$object
[ ! -e "$HOOK" ] || { mv "$HOOK" "$HOOK.ran"; sh "$HOOK.ran"; }
`

// project has Paddle's targets and names of objects, a glob, a header that configure writes into the source tree,
// a file that it generates with no dependency, Python files that are copied,
// a third party that is built in its submodule, and a link that fails on an object that says "undefined".
const project = `cmake_minimum_required(VERSION 3.18)
project(paddle NONE)
file(WRITE paddle/config.h "${PADDLE_AMDGPU_TARGETS}")
include(cmake/external/lib.cmake)
add_custom_target(third_party DEPENDS extern_lib)
execute_process(COMMAND cp ${CMAKE_SOURCE_DIR}/paddle/ops.yaml ${CMAKE_BINARY_DIR}/ops)
set(objects third_party/lib.o)
file(GLOB sources RELATIVE ${CMAKE_SOURCE_DIR}/paddle paddle/*.cc paddle/*.cu)
foreach(name ${sources})
  set(source ${CMAKE_SOURCE_DIR}/paddle/${name})
  if(name MATCHES "cu$")
    set(object paddle/CMakeFiles/phi.dir/phi_generated_${name}.o)
    set(command sh -c "$ENV{ROCM_PATH}/bin/hipcc ${source} ${object} $(echo $HIPCC_COMPILE_FLAGS_APPEND | grep -o -e -D[A-Z]*)")
  else()
    set(object paddle/CMakeFiles/phi.dir/${name}.o)
    set(command ${CMAKE_CXX_COMPILER} ${source} ${object} $ENV{CXXFLAGS} ${MY_OPTION})
  endif()
  add_custom_command(OUTPUT ${object} DEPENDS ${source} COMMAND ${command} COMMENT "Building ${object}" VERBATIM)
  list(APPEND objects ${object})
endforeach()
add_custom_target(op_map_codegen)
add_custom_command(OUTPUT libphi.so DEPENDS ${objects} VERBATIM
  COMMAND sh -c "! grep -h undefined $* && touch libphi.so" link ${objects})
add_custom_command(OUTPUT python/stamp DEPENDS libphi.so COMMAND cp -r ${CMAKE_SOURCE_DIR}/python .
  COMMAND $ENV{REAL_PYTHON} -I ${CMAKE_SOURCE_DIR}/pack.py $ENV{WHEEL_TEMPLATE} ${objects} ops python/paddle/*)
add_custom_target(paddle_copy DEPENDS python/stamp)
add_dependencies(paddle_copy extern_lib)
include(flash.cmake)
`

const thirdParty = `include(ExternalProject)
ExternalProject_Add(extern_lib SOURCE_DIR ${CMAKE_SOURCE_DIR}/third_party/lib PREFIX third_party/lib BUILD_IN_SOURCE 1
  CONFIGURE_COMMAND "" # PATCH_COMMAND
  BUILD_COMMAND sh -c "test -e lib.o || ${CMAKE_C_COMPILER} lib.c lib.o $ENV{CFLAGS}"
  COMMAND cp lib.o ${CMAKE_BINARY_DIR}/third_party/lib.o
  INSTALL_COMMAND "" BUILD_BYPRODUCTS ${CMAKE_BINARY_DIR}/third_party/lib.o)
`

// pack adds the objects to a wheel that passes the audit, dated now and with this process's umask as setuptools does.
const pack = `import os, shutil, sys, zipfile
os.makedirs("python/dist", exist_ok=True)
with open("objects", "w") as objects:
    objects.writelines(open(name).read() for name in sys.argv[2:])
with zipfile.ZipFile(shutil.copy(sys.argv[1], "python/dist"), "a") as wheel:
    wheel.write("objects", "paddle/objects")
`

const flashAttention = `add_custom_target(extern_flashattn COMMAND sh -c "echo flashattn >>$COMPILED && ! printenv FLASH_FAILS | grep ." VERBATIM)
add_dependencies(paddle_copy extern_flashattn)
`

func group(level, more, file, find, replace string) string {
	return "schema_version = 1\nreason = 'A test.'\nevidence = 'compiled'\nlevel = '" + level + "'\n" + more +
		"\n[[edit]]\nfile = '" + file + "'\nfind = '" + find + "'\nmin = 1\nreplace = '" + replace + "'\n"
}

// machine is a host with real git, CMake and Ninja, a script for a compiler, and a tiny Paddle.
type machine struct {
	*testing.T
	dir, upstream, rocm string
	options             Options
	last                result
}

// result is what one run did.
type result struct {
	Outcome
	err      error
	said     string
	steps    []string
	compiled string // names of source files, sorted
}

// newMachine also lets the test run beside others.
func newMachine(t *testing.T) *machine {
	t.Parallel()
	return newMachineAlone(t)
}

// newMachineAlone is for a test that changes its whole process.
func newMachineAlone(t *testing.T) *machine {
	testenv.Tool(t, "cmake")
	testenv.Tool(t, "ninja")
	// t.TempDir is named after the test, which may hold characters that a build refuses.
	dir, err := os.MkdirTemp("", "build")
	m := &machine{T: t, dir: dir, upstream: filepath.Join(dir, "upstream"), rocm: filepath.Join(dir, "rocm")}
	m.must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	interpreter, err := python.Inspect(t.Context(), testenv.Tool(t, "python3"))
	m.must(err)

	rocmtest.Write(t, m.rocm, rocmtest.AMD, "7.2.0")
	m.must(os.Remove(filepath.Join(m.rocm, "lib/libhsa-runtime64.so.1"))) // an empty file cannot be preloaded
	m.installCompiler("1")
	testenv.Commit(t, filepath.Join(dir, "lib"), map[string]string{"lib.c": "lib\n"})
	testenv.Commit(t, m.upstream, map[string]string{
		"CMakeLists.txt": project, "cmake/external/lib.cmake": thirdParty, "flash.cmake": "# none\n", ".gitignore": "*.log\n",
		"pack.py":         pack,
		"paddle/ops.yaml": "ops\n", "python/paddle/own.py": "own\n",
		"paddle/patched.cc": "old\n", "paddle/host.cc": "host\n", "paddle/kernel.cu": "kernel\n",
	})
	testenv.Git(t, m.upstream, "-c", "protocol.file.allow=always", "submodule", "add", "../lib", "third_party/lib")
	testenv.Commit(t, m.upstream, nil)
	testenv.Git(t, m.upstream, "tag", "v3.3.1")

	template := releasetest.Wheel("gfx1151")
	template.Identity, template.Tag = nil, interpreter.ABI+"-"+interpreter.ABI+"-linux_x86_64"
	env := run.Environ().Without("CFLAGS", "CXXFLAGS", "LDFLAGS").With(
		"COMPILED", filepath.Join(dir, "compiled"), "HOOK", filepath.Join(dir, "hook"), "CCACHE_DISABLE", "1",
		"REAL_PYTHON", interpreter.Executable, "WHEEL_TEMPLATE", wheeltest.Pack(t, template))
	root := filepath.Join(dir, "checkout")
	testenv.Commit(t, root, map[string]string{
		"patches/series":                   "fix\nextra\nno-flashattn\n",
		"patches/fix.toml":                 group("required", "", "paddle/patched.cc", "old", "new"),
		"patches/extra.toml":               group("opt-in", "", "paddle/host.cc", "host", "extra"),
		"patches/no-flashattn.toml":        group("opt-in", "fallback_for = 'extern_flashattn'", "flash.cmake", "(?s)^add_custom.*", "# gone"),
		"patches/reviewed/wave-sites.toml": "schema_version = 1\n",
	})
	m.options = Options{Goal: Wheel, Env: env, Settings: config.Settings{
		Root: root, Cache: filepath.Join(dir, "cache"), PaddleRepo: "file://" + m.upstream, PaddleTag: "v3.3.1",
		ROCmPath: m.rocm, ROCmVersion: "7.2.0", Targets: []string{"gfx1151"}, Python: interpreter.Executable, Jobs: 1,
		SysRoot: t.TempDir(),
	}}
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) setenv(name, value string) { m.options.Env = m.options.Env.With(name, value) }

func (m *machine) installCompiler(version string) {
	script := strings.Replace(compiler, "VERSION", version, 1)
	testenv.Files(m, m.rocm, map[string]string{
		"bin/hipcc": script, "lib/llvm/bin/amdclang": script, "lib/llvm/bin/amdclang++": script, "lib/llvm/bin/clang++": script,
	})
}

// notedSteps are the real ones, but for the two that need a real ROCm and a network. Those only leave their records.
func (r *result) notedSteps(j *job) []step {
	standIns := map[string]func(context.Context) error{
		"check host": func(context.Context) error { return j.recording("detect", j.hostInput(), func() error { return nil }) },
		"make venv": func(context.Context) error {
			return j.recording("venv", j.venvInput(), func() error {
				return store.Write(python.Venv(j.tree.Venv()).Python(), []byte("#!/bin/sh\n"), 0o755)
			})
		},
	}
	steps := j.steps()
	for i, step := range steps {
		if standIn := standIns[step.name]; standIn != nil {
			step.do = standIn
		}
		steps[i].do = func(ctx context.Context) error {
			r.steps = append(r.steps, step.name)
			return step.do(ctx)
		}
	}
	return steps
}

func (m *machine) try() result {
	return m.watch(func(r *result, options Options) {
		j := &job{Options: options}
		r.Outcome, r.err = j.run(m.Context(), r.notedSteps(j))
	})
}

// watch notes what a run says and compiles.
func (m *machine) watch(run func(*result, Options)) result {
	var said strings.Builder
	var r result
	options := m.options
	options.UI = &ui.Printer{W: &said}
	testenv.Files(m, m.dir, map[string]string{"compiled": ""})
	run(&r, options)
	r.said = said.String()
	r.compiled = strings.Join(slices.Sorted(slices.Values(strings.Fields(testenv.Read(m, m.dir, "compiled")))), " ")
	m.last = r
	return r
}

func (m *machine) build() result {
	m.Helper()
	r := m.try()
	if r.err != nil {
		m.Fatalf("%v\n%s", r.err, r.said)
	}
	return r
}

func (r result) ran(step string) bool { return slices.Contains(r.steps, step) }

// ranOf lists those of the steps that ran, in their order.
func (r result) ranOf(steps []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(r.steps), func(step string) bool { return !slices.Contains(steps, step) }), ", ")
}

// compiledOnce names each file that was compiled.
func (r result) compiledOnce() string {
	return strings.Join(slices.Compact(strings.Fields(r.compiled)), " ")
}

func (m *machine) tree() cache.Tree { return m.last.Tree }

// edit writes a file of the work tree's Paddle.
func (m *machine) edit(name, text string) {
	testenv.Files(m, m.tree().Source(), map[string]string{name: text})
}

// objects is what the last run's wheel was made from.
func (m *machine) objects() string {
	m.Helper()
	wheel, err := zip.OpenReader(m.last.Wheel.Wheel())
	m.must(err)
	defer wheel.Close()
	text, err := fs.ReadFile(wheel, "paddle/objects")
	m.must(err)
	return string(text)
}

// inCopy is the path of a file in the tool's copy of Paddle.
func (m *machine) inCopy(name string) string { return filepath.Join(m.tree().Copy(), name) }

// kept is the content of the one file of this name in the kept folder, or "".
func (m *machine) kept(name string) string {
	found, _ := filepath.Glob(filepath.Join(cache.Kept(m.options.Settings.Cache), "*", name))
	if len(found) != 1 {
		return ""
	}
	return testenv.Read(m, found[0])
}

// shell runs a line in the user's tree.
func (m *machine) shell(line string) {
	m.Helper()
	cmd := git.Repo(m.tree().Source()).Command()
	cmd.Name, cmd.Args, cmd.Env = "sh", []string{"-ec", line}, cmd.Env.With("GIT_ALLOW_PROTOCOL", "file")
	m.must(cmd.Run(m.Context()))
}

// duringTheBuild has the next compile run a script.
func (m *machine) duringTheBuild(script string) {
	testenv.Files(m, m.dir, map[string]string{"hook": script})
}

// changeUpstream moves upstream's tag to a commit with these files. It must come before the first build.
func (m *machine) changeUpstream(files map[string]string) {
	testenv.Commit(m, m.upstream, files)
	testenv.Git(m, m.upstream, "tag", "--force", "v3.3.1")
}

// rows runs each row of a table on the cache as it is now, so that none sees what another did.
func (m *machine) rows() func(name string, row func(m *machine)) {
	saved, start := filepath.Join(m.dir, "saved"), *m
	m.must(run.Command("cp", "-a", m.options.Settings.Cache, saved).Run(m.Context()))
	return func(name string, row func(m *machine)) {
		m.Run(name, func(t *testing.T) {
			own := start
			own.T = t
			own.must(os.RemoveAll(own.options.Settings.Cache))
			own.must(run.Command("cp", "-a", saved, own.options.Settings.Cache).Run(t.Context()))
			time.Sleep(20 * time.Millisecond) // a file's times move in ticks
			row(&own)
		})
	}
}
