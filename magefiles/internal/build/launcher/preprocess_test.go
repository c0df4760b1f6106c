package launcher

import (
	"os"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
)

// Each source sets RANK ahead of the kernel header, which only a check that has the registry's state right can see.
func TestTheCheckStartsAsTheRegistryLeavesThePreprocessor(t *testing.T) {
	const (
		registry = "#include \"" + registryHeader + "\"\n"
		eigen    = "#include \"" + eigenHeader + "\"\nint Rank() { return rank; }\n"
	)
	headers := map[string]string{
		registryHeader: "#pragma once\n#include \"default.h\"\n#undef GIVEN\n#define KEPT 1\n" +
			"#pragma push_macro(\"KEPT\")\n#undef KEPT\n#define KEPT 2\n#pragma pop_macro(\"KEPT\")\n",
		"default.h": "\ufeff#  pragma  once\r\n#undef RANK\n#define RANK 4\n",
		"again.h":   "#pragma once\n#include \"default.h\"\n",
		"nine.h":    "#undef RANK\n#define RANK 9\n",
		eigenHeader: "#pragma once\nconst int rank = RANK;\n",
	}
	w, plain := newTree(t, "", precompiled), newTree(t, "")
	w.write(headers)
	plain.write(headers)
	for name, between := range map[string]string{
		"a-macro-of-its-own.cc":  "#ifdef KEPT\n#include \"nine.h\"\n#endif\n",
		"a-removed-macro.cc":     "#ifndef GIVEN\n#include \"nine.h\"\n#endif\n",
		"a-restored-macro.cc":    "#if KEPT == 1\n#include \"nine.h\"\n#endif\n",
		"a-file-read-already.cc": "#include \"nine.h\"\n#ifndef NEVER\n#include \"again.h\"\n#endif\n",
	} {
		source := map[string]string{name: registry + between + eigen}
		w.write(source)
		plain.write(source)
		if w.compile(fromPrecompiled, name, "-DGIVEN") != plain.compile(fromCompiler, name, "-DGIVEN") {
			t.Errorf("%s: the objects differ", name)
		}
	}
	testenv.Equal(t, "precompiled headers", len(w.pchFiles()), 1)

	// Such a check still lets a harmless file through, and leaves no file of its own among the dependencies.
	w.write(map[string]string{"fit.cc": registry + "#ifndef NEVER\n#include \"again.h\"\n#endif\n" + eigen})
	w.compile(fromPrecompiled, "fit.cc", "-DGIVEN", "-Werror")
	testenv.Equal(t, "precompiled headers", len(w.pchFiles()), 3)
	for _, file := range parseDepfile(testenv.Read(t, w.object("fit.cc")+listingSuffix)) {
		if file == os.DevNull || strings.HasPrefix(file, w.Setup.config.dir) {
			t.Errorf("it depends on %s", file)
		}
	}
}
