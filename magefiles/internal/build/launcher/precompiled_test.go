package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
)

func TestPrecompiledHeadersGiveTheSameObjectsInACacheOfTheirOwn(t *testing.T) {
	for _, targets := range [][]string{{"gfx1151"}, {"gfx90a:xnack+", "gfx942"}} {
		cache := t.TempDir()
		choose := func(o *Options) { o.Targets = targets }
		plain, first, second := newTree(t, cache, choose), newTree(t, cache, choose, precompiled), newTree(t, cache, choose, precompiled)
		for _, source := range []string{"kernel.cu", "host.cc"} {
			if plain.compile(fromCompiler, source) != first.compile(fromPrecompiled, source) {
				t.Errorf("%s for %s: the objects differ", source, targets)
			}
			second.compile(fromCache, source)
			second.dependsOn(source, "scale.h")
		}
		second.dependsOn("kernel.cu", "device.h")
	}
}

func TestPrecompiledHeadersAreMadeOncePerFlagsAndAgainAfterAChange(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	w := newTree(t, "", precompiled, wrapCompiler(t, `case "$*" in *"-o "*.pch) echo >>`+log+`; sleep 0.3 ;; esac`))
	made := func(want int) {
		t.Helper()
		if got := len(testenv.Read(t, log)); got != want {
			t.Fatalf("made %d times, want %d", got, want)
		}
	}
	var jobs sync.WaitGroup
	for i := range 4 {
		source := fmt.Sprintf("host%d.cc", i)
		w.write(map[string]string{source: sources["host.cc"]})
		jobs.Go(func() { _, _ = w.try(source) })
	}
	jobs.Wait()
	if stats := w.Setup.Stats(); stats.Precompiled != 4 {
		t.Fatalf("stats: %+v", stats)
	}
	w.install()
	before := w.compile(fromPrecompiled, "host.cc")
	made(1)
	w.compile(fromPrecompiled, "host.cc", "-DOTHER")
	made(2)
	w.write(map[string]string{"scale.h": "#define SCALE 3\n"})
	if w.compile(fromPrecompiled, "host.cc") == before {
		t.Error("the changed header had no effect")
	}
	made(3)
	testenv.Equal(t, "precompiled headers kept", len(w.pchFiles()), 2)
}

func (w *tree) pchFiles() []string {
	files, _ := filepath.Glob(w.Setup.config.path(layersFolder, "*.pch"))
	return files
}

func TestALayerThatTheLastReleaseLeftIsReplaced(t *testing.T) {
	w := newTree(t, "", precompiled)
	want, file := w.compile(fromPrecompiled, "host.cc"), w.pchFiles()[0]
	base := file[:strings.LastIndex(file, "-")]
	if err := os.Rename(file, base+".pch"); err != nil {
		t.Fatal(err)
	}
	testenv.Files(t, "/", map[string]string{base + ".json": `{"schema_version": 1, "headers": [], "macros": "", "stamp": "0"}`})
	if w.compile(fromPrecompiled, "host.cc") != want {
		t.Error("the objects differ")
	}
	testenv.Equal(t, "precompiled headers", strings.Join(w.pchFiles(), " "), file)
}

func TestEigenIsPrecompiledOnlyForFilesThatReadIt(t *testing.T) {
	w, plain := newTree(t, "", precompiled), newTree(t, "")
	const eigen = "#include \"" + eigenHeader + "\"\nint Rank() { return RANK * SCALE; }\n"
	files := map[string]string{
		eigenHeader: "#pragma once\n#ifndef RANK\n#define RANK 4\n#endif\nconst int order = RANK;\n",
		"eigen.cu":  sources["host.cc"] + eigen + "__attribute__((device)) int rank = RANK;\n",
		"eigen.cc":  sources["host.cc"] + eigen,
		"macro.cc":  sources["host.cc"] + "#define RANK 9\n" + eigen,
	}
	expect := func(source string, layers int) {
		t.Helper()
		w.write(files)
		plain.write(files)
		if w.compile(fromPrecompiled, source) != plain.compile(fromCompiler, source) {
			t.Errorf("%s: the objects differ", source)
		}
		w.dependsOn(source, eigenHeader, "scale.h")
		if made := w.pchFiles(); len(made) != layers {
			t.Errorf("%s: %d precompiled headers, want %d", source, len(made), layers)
		}
	}
	expect("macro.cc", 1)
	expect("eigen.cc", 2)
	expect("macro.cc", 2)
	expect("eigen.cu", 6)
	files["scale.h"] = "#define SCALE 5\n"
	expect("eigen.cc", 6)
}

func TestAFileThatTheLargerKernelHeaderWouldChangeGetsTheSmaller(t *testing.T) {
	w, plain := newTree(t, "", precompiled), newTree(t, "")
	files := map[string]string{
		eigenHeader:       "#pragma once\nconst int rank = 4;\n",
		elementwiseHeader: "#pragma once\n#ifndef WIDTH\n#define WIDTH 4\n#endif\nconst int width = WIDTH;\n",
		"narrow.cc": sources["host.cc"] + "#define WIDTH 2\n#include \"" + eigenHeader + "\"\n#include \"" + elementwiseHeader +
			"\"\nint Size() { return rank * width; }\n",
	}
	w.write(files)
	plain.write(files)
	if w.compile(fromPrecompiled, "narrow.cc") != plain.compile(fromCompiler, "narrow.cc") {
		t.Error("the objects differ")
	}
	testenv.Equal(t, "precompiled headers", len(w.pchFiles()), 2)
}

func TestAKernelHeaderThatDoesNotCompileAloneLeavesTheRegistry(t *testing.T) {
	w := newTree(t, "", precompiled)
	w.write(map[string]string{
		eigenHeader: "#pragma once\nconst Index rank = 4;\n",
		"needs.cc":  sources["host.cc"] + "using Index = int;\n#include \"" + eigenHeader + "\"\n",
	})
	w.compile(fromPrecompiled, "needs.cc")
	testenv.Equal(t, "precompiled headers", len(w.pchFiles()), 1)
}

func TestAnyFailureRetriesWithoutPrecompiledHeaders(t *testing.T) {
	w := newTree(t, "", precompiled)
	want := w.compile(fromPrecompiled, "kernel.cu")
	for _, file := range w.pchFiles() {
		testenv.Files(t, "/", map[string]string{file: "damaged"})
	}
	if w.compile(fromCompiler, "kernel.cu") != want {
		t.Error("the objects differ")
	}

	log := filepath.Join(t.TempDir(), "log")
	w = newTree(t, "", precompiled, wrapCompiler(t, `case "$*" in *"-o "*.pch) echo >>`+log+`; exit 1 ;; esac`))
	w.compile(fromCompiler, "host.cc")
	w.compile(fromCompiler, "host.cc")
	if tries := len(testenv.Read(t, log)); tries != 1 {
		t.Errorf("tried %d times to precompile", tries)
	}
}

func TestAHeaderThatComesLateIsPrecompiledOnceItIsThere(t *testing.T) {
	w := newTree(t, "", precompiled)
	w.write(map[string]string{"scale.h": "#include \"generated.h\"\n"})
	if _, err := w.try("host.cc"); err == nil {
		t.Fatal("it compiled without the header")
	}
	w.write(map[string]string{"generated.h": "#define SCALE 2\n"})
	w.compile(fromPrecompiled, "host.cc")
}

// Each source returns another number if its conditionals choose otherwise.
func TestAFileGetsAPrecompiledHeaderOnlyIfNoConditionalNotices(t *testing.T) {
	headers := map[string]string{
		registryHeader: "#pragma once\n#include \"first.h\"\n#include \"second.h\"\n#include \"scale.h\"\n" +
			"#include \"bare.h\"\n#include <time.h>\n" +
			"#define VERSION 7\n#define Renamed Other\n#undef GONE\nstruct Pair { char a; int b; };\n" +
			"template <class T> int Pick(T) { return 1; }\ntemplate <class T> int Late(T x) { return Pick(x); }\n" +
			"inline int Early() { return Late(Pair{}); }\n",
		"first.h":    "#pragma once\n#define FIRST\n",
		"second.h":   "#pragma once\n#ifdef FIRST\nconst int order = 1;\n#else\nconst int order = 2;\n#endif\n",
		"scale.h":    "#pragma once\n#ifdef BIG\n#define SCALE 9\n#else\n#define SCALE 2\n#endif\n",
		"declares.h": "#pragma once\n#include \"first.h\"\nint Declared();\n",
		"tests.h":    "#pragma once\n#if VERSION > 6\nint Which() { return 1; }\n#else\nint Which() { return 2; }\n#endif\n",
		"indirect.h": "#pragma once\n#define IS_NEW (VERSION > 6)\n#if IS_NEW\nint Which() { return 1; }\n#endif\n",
		"device.h":   "#pragma once\n#if defined(__HIP_DEVICE_COMPILE__) && defined(VERSION)\n#define ON_GPU 1\n#else\n#define ON_GPU 2\n#endif\n",
		"packs.h":    "#pragma pack(1)\n",
		"may-pack.h": "#ifdef PACK\n#include \"packs.h\"\n#endif\n#define MAY_PACK\n",
		"restores.h": "#pragma pack(push, 1)\nstruct Wire { char a; int b; };\n#pragma pack(pop)\nconst char open = '{';\n",
		"wraps.h":    "namespace inner {\n#include \"bare.h\"\n}\nusing namespace inner;\n",
		"wraps-c.h":  "#pragma pack(push, 1)\n#include <time.h>\n#pragma pack(pop)\n",
		"bare.h":     "#pragma once\nstruct Bare {};\n",
		"big.h":      "#define BIG\n",
		"guarded.h":  "// note\n#ifndef G\n#define G\n#include \"" + registryHeader + "\"\n#endif\n",
	}
	const (
		wanted = "#include \"" + registryHeader + "\"\n"
		uses   = "int Uses() { return SCALE * order * sizeof(Pair); }\n"
	)
	w, plain := newTree(t, "", precompiled), newTree(t, "")
	w.write(headers)
	plain.write(headers)
	for _, c := range []struct{ name, text, how string }{
		{"after.cc", wanted + "#ifdef VERSION\nint later;\n#endif\n", fromPrecompiled},
		{"own-header.cc", "\ufeff/* #define BIG */\r\n #  include \"declares.h\"\r\n#include <stddef.h>\n" + wanted, fromPrecompiled},
		{"later-overload.cc", wanted + "int Pick(Pair) { return 2; }\nint Which() { return Early(); }\n", fromPrecompiled},
		{"through-a-guard.cc", "#include \"guarded.h\"\n", fromPrecompiled},
		{"same-choice.cc", "#ifdef __cplusplus\n#include \"first.h\"\n#endif\n#define UNUSED\n" + wanted, fromPrecompiled},
		{"packed-for-a-while.cc", "#include \"restores.h\"\n" + wanted, fromPrecompiled},
		{"packed-for-other-hardware.cc", "#include \"may-pack.h\"\n" + wanted, fromPrecompiled},

		{"in-the-file.cc", "#if defined(VERSION) && VERSION >= 6\nint Which() { return 1; }\n#else\nint Which() { return 2; }\n#endif\n" + wanted, fromCompiler},
		{"in-a-header.cc", "#include \"tests.h\"\n" + wanted, fromCompiler},
		{"through-a-macro.cc", "#include \"indirect.h\"\n" + wanted, fromCompiler},
		{"under-a-condition.cc", "#ifndef NEVER\n#include \"tests.h\"\n#endif\n" + wanted, fromCompiler},
		{"inside-by-a-macro.cc", "#include \"big.h\"\n" + wanted, fromCompiler},
		{"inside-by-the-order.cc", "#include \"second.h\"\n" + wanted, fromCompiler},
		{"undefined-inside.cc", "#define GONE\n" + wanted + "#ifdef GONE\nint kept;\n#endif\n", fromCompiler},
		{"a-word-that-becomes-a-macro.cc", "int Renamed = 1;\n" + wanted, fromCompiler},
		{"a-macro-of-that-word.cc", "#define MINE Renamed\nint MINE = 1;\n" + wanted, fromCompiler},
		{"packed-under-a-condition.cc", "#define PACK\n#include \"may-pack.h\"\n" + wanted, fromCompiler},
		{"packed-at-the-second-reading.cc", "#include \"may-pack.h\"\n#define PACK\n#include \"may-pack.h\"\n" + wanted, fromCompiler},
		{"skipped-and-then-packed.cc", "#ifdef NEVER\n#include \"packs.h\"\n#endif\n#include \"packs.h\"\n" + wanted, fromCompiler},
		{"packed-by-the-operator.cc", "_Pragma(\"pack(1)\")\n" + wanted, fromCompiler},
		{"packed.cc", "#pragma pack(1)\n" + wanted, fromCompiler},
		{"a-part-in-a-namespace.cc", "#include \"wraps.h\"\n" + wanted, fromCompiler},
		{"a-system-part-packed.cc", "#include \"wraps-c.h\"\n" + wanted, fromCompiler},
		{"in-a-namespace.cc", "namespace inner {\n" + wanted + "}\nusing namespace inner;\n", fromCompiler},
		{"named-by-a-macro.cc", "#define HEADER \"big.h\"\n#include HEADER\n" + wanted, fromCompiler},
		{"perhaps.cc", "#ifndef NEVER\n" + wanted + "#endif\n", fromCompiler},
		{"on-the-gpu-only.cu", "#include \"device.h\"\n" + wanted + "__attribute__((device)) int which = ON_GPU;\n", fromCompiler},
	} {
		source := map[string]string{c.name: c.text + uses}
		w.write(source)
		plain.write(source)
		if w.compile(c.how, c.name) != plain.compile(fromCompiler, c.name) {
			t.Errorf("%s: the objects differ", c.name)
		}
	}
}

func TestFilesWithOneOutlineShareTheCompilersAnswer(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	w := newTree(t, "", precompiled, wrapCompiler(t, `case "$*" in *-dD*) echo >>`+log+` ;; esac`))
	for _, name := range []string{"one", "two", "three"} {
		w.write(map[string]string{
			name + ".h":  "#pragma once\n#include <stddef.h>\nint " + name + "();\n",
			name + ".cc": "#include \"" + name + ".h\"\n" + sources["host.cc"],
		})
		w.compile(fromPrecompiled, name+".cc")
	}
	testenv.Equal(t, "runs of the preprocessor: for the layer, and for both orders", len(testenv.Read(t, log)), 3)
}

func TestTheCompilerIsAskedOnlyWhatTheLayersLeaveOpen(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	w := newTree(t, "", precompiled, wrapCompiler(t, `case "$*" in *-dD*) echo >>`+log+` ;; esac`))
	w.write(map[string]string{
		registryHeader: "#pragma once\n#include <cassert>\n#include <cstddef>\n",
		eigenHeader:    "#pragma once\n#include \"part.h\"\n#include <climits>\n#define NDEBUG\n",
		"part.h":       "#pragma once\nint Part();\n",
	})
	for _, c := range []struct {
		before string
		runs   int
	}{
		{"", 2}, // one for each layer
		{"#include <cstddef>\n", 0},
		{"#include <climits>\n#include \"part.h\"\n", 1},
		{"#include <cassert>\n", 2}, // this one would read NDEBUG
	} {
		testenv.Files(t, "/", map[string]string{log: ""})
		w.write(map[string]string{"k.cc": "#include \"" + registryHeader + "\"\n" + c.before + "#include \"" + eigenHeader + "\"\n"})
		w.compile(fromPrecompiled, "k.cc")
		testenv.Equal(t, "runs of the preprocessor with "+c.before, len(testenv.Read(t, log)), c.runs)
	}
}

func TestAKernelHeaderThatWouldChangeEarlierCodeIsNotReadEarly(t *testing.T) {
	for _, header := range []string{"#undef SCALE\n#define SCALE 3\n", "#pragma pack(1)\n"} {
		w, plain := newTree(t, "", precompiled), newTree(t, "")
		files := map[string]string{
			eigenHeader: "#pragma once\n" + header,
			"k.cc": sources["host.cc"] + "struct Pair { char a; int b; };\nint size = SCALE * sizeof(Pair);\n" +
				"#include \"" + eigenHeader + "\"\n",
		}
		w.write(files)
		plain.write(files)
		if w.compile(fromPrecompiled, "k.cc") != plain.compile(fromCompiler, "k.cc") {
			t.Errorf("with %q, the objects differ", header)
		}
	}
}

func TestAFrameworkFileGetsTheLargestHeaderThatItReads(t *testing.T) {
	w, large, small := newTree(t, "", precompiled), baseHeaders()[1], baseHeaders()[2]
	w.write(map[string]string{
		small: "#pragma once\nstruct Tensor {};\n", large: "#pragma once\nstruct Op {};\n",
		"pass.cc": "#include \"" + small + "\"\n#include \"" + large + "\"\nTensor t;\nOp op;\n",
	})
	w.compile(fromPrecompiled, "pass.cc")
	sources, _ := filepath.Glob(w.Setup.config.path(layersFolder, "*.h"))
	if len(sources) != 1 || !strings.Contains(testenv.Read(t, sources[0]), large) {
		t.Errorf("precompiled %q", sources)
	}
}

func TestWhichPragmasOfASystemHeaderStayInForce(t *testing.T) {
	for text, want := range map[string]bool{
		"float f() {\n#pragma clang fp contract(off)\n}":         false,
		"#pragma pack(push, 1)\nstruct S {};\n#pragma pack(pop)": false,
		"#pragma GCC novector":                                   false,
		"int i;\n#pragma clang fp contract(off)":                 true,
		"namespace n {\n#pragma STDC FP_CONTRACT OFF\n}":         true,
		"struct S {\n#pragma pack(1)\n};":                        true,
	} {
		m, err := readMeaning("/", "source", startMark+"# 1 \"system.h\" 1 3\n"+text+"\n")
		if err != nil || (m.leftOpen != "") != want {
			t.Errorf("%q leaves %q open: %v", text, m.leftOpen, err)
		}
	}
}

func FuzzReadMeaning(f *testing.F) {
	f.Add("#define A 1\n#undef B\n", "# 1 \"a.h\" 1 3\ntypedef int t;\n#undef A\n#define F(x) x\ntext\n")
	f.Fuzz(func(t *testing.T, shared, own string) {
		m, err := readMeaning("/", "source", shared+startMark+own)
		more, moreErr := readMeaning("/", "source", shared+startMark+own+"\nmore\n")
		if err != nil || moreErr != nil || m.digest == more.digest {
			t.Errorf("another line of text makes no difference: %v, %v", err, moreErr)
		}
	})
}

func FuzzOutline(f *testing.F) {
	f.Add("#ifndef G\n#define G\n#include \"wanted.h\"\n#endif\n")
	f.Add("/* \" */ #include <wanted.h>\n#include\n#\n")
	dir := testenv.Files(f, f.TempDir(), map[string]string{"wanted.h": ""})
	f.Fuzz(func(t *testing.T, text string) {
		testenv.Files(t, dir, map[string]string{"header.h": text, "file.cc": "#pragma pack(1)\n#include \"header.h\"\n"})
		reaches := func(source string) bool {
			reader := newIncludeReader(job{Dir: dir, Source: source, Flags: []string{"-I."}})
			_, isReached := reader.outline(layer{header: "wanted.h", below: &layer{}})
			return isReached
		}
		if reaches("file.cc") {
			t.Error("accepts a file that starts with a pragma")
		}
		if reaches("header.h") && !strings.Contains(text, "#") {
			t.Error("accepts a file with no directive")
		}
	})
}
