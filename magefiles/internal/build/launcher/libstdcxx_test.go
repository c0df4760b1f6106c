package launcher

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

const lacksCstdint = "#include <string>\nstd::uint8_t byte;\n"

func needLibstdcxx15(t *testing.T, w *tree) {
	t.Helper()
	if len(w.Setup.config.ForcedInclude) > 0 {
		return
	}
	if release, _ := w.ROCm.Libstdcxx(t.Context(), w.Env); release < firstLibstdcxxWithoutCstdint {
		t.Skip("SKIPPED: this needs libstdc++ 15 or later")
	}
}

func TestPaddlesHeadersThatLackCstdintCompile(t *testing.T) {
	w := newTree(t, t.TempDir())
	needLibstdcxx15(t, w)
	flags := []string{"-std=c++17", "-I" + testenv.Fixture(t, "paddle-include")}
	for _, header := range []string{"paddle/common/enforce.h", "paddle/phi/kernels/strings/unicode.h"} {
		w.write(map[string]string{"one.cc": "#include \"" + header + "\"\n"})
		if run.Command(w.ROCm.CXX, append(flags, "-fsyntax-only", filepath.Join(w.SourceDir, "one.cc"))...).Run(t.Context()) == nil {
			t.Errorf("%s compiles without the launcher, so it shows nothing", header)
		}
		w.compile(fromCompiler, "one.cc", flags...)
	}
	w.write(map[string]string{"one.cu": lacksCstdint})
	w.compile(fromCompiler, "one.cu")
}

// Each rule is a form that Makefiles use. CXXFLAGS is the Makefile's own, so the environment's would not arrive.
const makefile = `CXXFLAGS = -g
CFLAGS = -g -Werror
all: implicit.o plain.o start.o short libmixed.so nested
short:
	$(CXX) $(CXXFLAGS) -MMD -c $(CURDIR)/short.cpp
libmixed.so:
	$(CC) $(CFLAGS) -shared -fPIC implicit.cc plain.c start.S -o $@
nested:
	$(MAKE) CXX=$(REAL_CXX) given.o
`

func TestThirdPartiesBuiltByMake(t *testing.T) {
	testenv.Tool(t, "make")
	w := newTree(t, t.TempDir())
	needLibstdcxx15(t, w)
	for _, wantHits := range []int{0, 3} {
		w.write(map[string]string{
			"Makefile": makefile, "implicit.cc": lacksCstdint, "short.cpp": lacksCstdint, "given.cc": lacksCstdint,
			"plain.c": "int plain;\n", "start.S": ".text\n", "hip.c": "int hip;\n",
		})
		env := w.Setup.Env.With("CC", w.ROCm.CC, "CXX", w.ROCm.CXX, "REAL_CXX", w.ROCm.CXX)
		for _, args := range [][]string{{"make", "--always-make"}, {w.ROCm.Hipcc, "--offload-arch=gfx1151", "-x", "c", "-c", "hip.c"}} {
			if out, err := (run.Cmd{Name: args[0], Args: args[1:], Dir: w.SourceDir, Env: env}).Output(t.Context()); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		}
		for _, output := range []string{"implicit.o", "plain.o", "short.o", "given.o", "libmixed.so"} {
			if strings.Contains(testenv.Read(t, w.SourceDir, output), w.WorkDir) {
				t.Errorf("%s holds the work tree's path", output)
			}
		}
		if hits := w.Setup.Stats().Hits; hits != wantHits {
			t.Errorf("%d ccache hits, want %d", hits, wantHits)
		}
	}
}

func TestWithLibstdcxx13NoCommandChanges(t *testing.T) {
	const gcc13 = "/usr/lib/gcc/x86_64-linux-gnu/13"
	commands := filepath.Join(t.TempDir(), "commands")
	for key, value := range map[string]string{
		"CXXFLAGS": "--gcc-install-dir=" + gcc13, "CCC_OVERRIDE_OPTIONS": "#^--gcc-install-dir=" + gcc13,
	} {
		if testenv.Slow(t); !store.Exists("/usr/include/c++/13") {
			t.Skip("SKIPPED: this needs libstdc++ 13")
		}
		w := newTree(t, "", withEnv(key, value), wrapCompiler(t, `echo "$@" >`+commands))
		os.Remove(commands)
		w.compile(fromCompiler, "host.cc")
		if all := testenv.Read(t, commands) + w.Setup.Env[hipccFlags]; strings.Contains(all, forcedHeader) {
			t.Errorf("with %s: %s", key, all)
		}
	}
}
