package launcher

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

const deviceAlone = fromCompiler + " " + hostFromCache

func forTargets(targets ...string) func(*Options) { return func(o *Options) { o.Targets = targets } }

// plainObject is what one call of hipcc makes of a HIP file, given the launcher's paths and unit.
func (w *tree) plainObject(source string, flags ...string) string {
	w.t.Helper()
	path, object := "../Paddle/"+source, filepath.Join(w.t.TempDir(), "plain.o")
	unit := store.Fingerprint(path, "../build/objects/"+source+".o")[:16]
	args := slices.Concat(flags, []string{"-nogpuinc", "-fPIC", "-I../Paddle", "-cuid=" + unit, "-c", path, "-o", object})
	for _, target := range w.Targets {
		args = append(args, targetOption+target)
	}
	if err := (run.Cmd{Name: w.ROCm.Hipcc, Args: args, Dir: w.BuildDir, Env: w.Setup.Env}).Run(w.t.Context()); err != nil {
		w.t.Fatal(err)
	}
	return testenv.Read(w.t, object)
}

// perTarget has GPU code that depends on the target, and host sections of several kinds and alignments.
const perTarget = `#if defined(__gfx1151__)
#include "device.h"
#elif defined(__GFX9__)
#define OFFSET 64
#else
#define OFFSET 32
#endif
__attribute__((device)) int offset = OFFSET;
alignas(256) int zeros[1000];
template <class T> T Host() { return OFFSET; }
int (*host)() = Host<int>;
`

func TestAFurtherTargetCompilesOnlyGPUCodeAndGetsThePlainObject(t *testing.T) {
	cache, how := t.TempDir(), fromCompiler
	for _, targets := range [][]string{{"gfx1151"}, {"gfx1100"}, {"gfx90a:xnack+", "gfx942"}} {
		w := newTree(t, cache, forTargets(targets...))
		w.write(map[string]string{"k.cu": "#include \"scale.h\"\n" + perTarget})
		if w.compile(how, "k.cu") != w.plainObject("k.cu") {
			t.Errorf("%s: the object is not the plain one", targets)
		}
		w.dependsOn("k.cu", "k.cu", "scale.h")
		if left, _ := filepath.Glob(w.object("k.cu") + ".held*"); len(left) > 0 {
			t.Errorf("left behind: %s", left)
		}
		how = deviceAlone
	}
}

func TestAHeaderOfTheHostPassAloneChangesTheHostHalf(t *testing.T) {
	w := newTree(t, t.TempDir())
	w.write(map[string]string{
		"k.cu": "#ifndef __HIP_DEVICE_COMPILE__\n#include \"wave.h\"\n#endif\n" + perTarget, "wave.h": "int wave = 32;\n",
	})
	w.compile(fromCompiler, "k.cu")
	w.Targets = []string{"gfx942"}
	w.write(map[string]string{"wave.h": "int wave = 64;\n"})
	if w.compile(fromCompiler, "k.cu") != w.plainObject("k.cu") {
		t.Error("the object is not the plain one")
	}
}

func TestAFileWithNoGPUCodeHasNoDevicePass(t *testing.T) {
	cache, how := t.TempDir(), fromCompiler
	for _, target := range []string{"gfx1151", "gfx1100"} {
		w := newTree(t, cache, forTargets(target))
		w.write(map[string]string{"k.cu": "#ifdef __HIP_DEVICE_COMPILE__\n#warning the device pass ran\n#endif\nint host;\n"})
		if out, err := w.try("k.cu"); err != nil || out != "" || testenv.Read(t, w.Setup.config.scratch(journalFile)) != how+"\n" {
			t.Errorf("%s: %v, %+v\n%s", target, err, w.Setup.Stats(), out)
		}
		if testenv.Read(t, w.object("k.cu")) != w.plainObject("k.cu") {
			t.Errorf("%s: the object is not the plain one", target)
		}
		how = fromCache
	}
}

func TestOptionsThatChangeHowGPUCodeIsEmbeddedStillGiveThePlainObject(t *testing.T) {
	for flag, second := range map[string]string{
		"--offload-compress": deviceAlone, "-ffunction-sections": deviceAlone,
		"-fgpu-rdc": fromCompiler, "-flto": fromCompiler, "--offload-new-driver": fromCompiler,
		// This one puts the whole command into the object, so no two are equal.
		"-frecord-command-line": fromCompiler,
	} {
		w := newTree(t, t.TempDir())
		w.write(map[string]string{"k.cu": perTarget})
		w.compile(fromCompiler, "k.cu", flag)
		w.Targets = []string{"gfx1100"}
		object := w.compile(second, "k.cu", flag)
		if !strings.Contains(flag, "record") && object != w.plainObject("k.cu", flag) {
			t.Errorf("%s: the object is not the plain one", flag)
		}
	}
}

func TestAnErrorInEitherHalfIsPrintedOnceAndFails(t *testing.T) {
	for _, cache := range []string{"", t.TempDir()} {
		w := newTree(t, cache)
		for _, condition := range []string{"#ifdef", "#ifndef"} {
			w.write(map[string]string{"k.cu": perTarget + condition + " __HIP_DEVICE_COMPILE__\n#error mistake\n#endif\n"})
			if out, err := w.try("k.cu"); err == nil || strings.Count(out, "error: mistake") != 1 {
				t.Errorf("%s, with the cache %q: %v\n%s", condition, cache, err, out)
			}
		}
	}
}

func TestAHalfThatFailsFallsBackToAPlainCompile(t *testing.T) {
	w := newTree(t, t.TempDir())
	want := w.plainObject("kernel.cu")
	for _, option := range []string{"--cuda-host-only", "--cuda-device-only"} {
		script := "#!/bin/sh\ncase \"$*\" in *" + option + "*) exit 1 ;; esac\nexec \"$@\"\n"
		dir := testenv.Files(t, t.TempDir(), map[string]string{"prefix": script})
		w.Env = w.Env.With("CCACHE_PREFIX", dir+"/prefix", "CCACHE_DIR", t.TempDir())
		w.install()
		if w.compile(fromCompiler, "kernel.cu") != want {
			t.Errorf("without %s: the object is not the plain one", option)
		}
		w.dependsOn("kernel.cu", "device.h", "scale.h")
	}
}

func TestTheHalvesRunSideBySideOnlyWhenASlotIsIdle(t *testing.T) {
	for _, c := range []struct{ jobs, patience, want string }{{"2", "600", "together\n"}, {"1", "20", "alone\n"}} {
		// The host half waits for the device half to start, for so many tenths of a second.
		dir := testenv.Files(t, t.TempDir(), map[string]string{"prefix": `#!/bin/sh
dir=$(dirname "$0")
case "$*" in
*--cuda-device-only*) touch "$dir/device" ;;
*--cuda-host-only*)
  for i in $(seq ` + c.patience + `); do [ -e "$dir/device" ] || sleep 0.1; done
  if [ -e "$dir/device" ]; then echo together; else echo alone; fi >"$dir/seen" ;;
esac
exec "$@"
`})
		w := newTree(t, t.TempDir(), withEnv("CCACHE_PREFIX", dir+"/prefix", "CMAKE_BUILD_PARALLEL_LEVEL", c.jobs))
		if w.compile(fromCompiler, "kernel.cu") != w.plainObject("kernel.cu") {
			t.Errorf("-j%s: the object is not the plain one", c.jobs)
		}
		testenv.Equal(t, "the host half at -j"+c.jobs, testenv.Read(t, dir, "seen"), c.want)
	}
}

func TestALongHostHalfLetsItsDeviceHalfTakeASlotThatIsOnlyJustFree(t *testing.T) {
	for headersRead, want := range map[string]string{"1 hour ago": "together\n", "tomorrow": "alone\n"} {
		// The host half dates its list of headers, and waits a while for the device half.
		dir := testenv.Files(t, t.TempDir(), map[string]string{"prefix": `#!/bin/sh
dir=$(dirname "$0")
case "$*" in
*--cuda-device-only*) touch "$dir/device" ;;
*--cuda-host-only*)
  for arg; do case $arg in *.headers) touch -d "` + headersRead + `" "$arg" ;; esac; done
  for i in $(seq 30); do [ -e "$dir/device" ] || sleep 0.1; done
  if [ -e "$dir/device" ]; then echo together; else echo alone; fi >"$dir/seen" ;;
esac
exec "$@"
`})
		w := newTree(t, t.TempDir(), withEnv("CCACHE_PREFIX", dir+"/prefix"))
		// Other files keep the spare slot in use, and release it for a moment only.
		spare := w.Setup.config.scratch("slot1")
		testenv.Files(t, "/", map[string]string{spare: ""})
		busy, stop := context.WithCancel(t.Context())
		go func() {
			for sleep(busy, 10*time.Millisecond) {
				_ = os.Chtimes(spare, time.Time{}, time.Now())
			}
		}()
		w.compile(fromCompiler, "kernel.cu")
		stop()
		testenv.Equal(t, "the host half that read its headers "+headersRead, testenv.Read(t, dir, "seen"), want)
	}
}

func FuzzReadLayout(f *testing.F) {
	if object, err := os.ReadFile("/usr/lib/x86_64-linux-gnu/crt1.o"); err == nil {
		f.Add(object)
	}
	f.Add([]byte("\x7fELF\x02\x01\x01"))
	f.Fuzz(func(t *testing.T, object []byte) {
		if layout, err := readLayout(object); err == nil {
			if _, err := readLayout(layout.withGPUCode(nil)); err != nil {
				t.Errorf("the object is unreadable once it is laid out again: %v", err)
			}
		}
	})
}
