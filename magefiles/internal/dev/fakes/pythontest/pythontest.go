// Package pythontest lays out programs that describe themselves as a Python does, for tests of the choice among them.
package pythontest

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/version"
)

// Write installs a whole Python of this version at prefix, and returns its program.
// Each run of it adds a line to the file "runs" in prefix.
func Write(t testing.TB, prefix, release string) string {
	t.Helper()
	series := version.MajorMinor(release)
	program := filepath.Join("bin", "python"+series)
	answer, err := json.Marshal(python.Interpreter{
		Executable: filepath.Join(prefix, program), Version: release, ABI: "cp" + strings.ReplaceAll(series, ".", ""),
		Prefix: prefix, BasePrefix: prefix, HasVenv: true,
		Include: filepath.Join(prefix, "include"), Library: filepath.Join(prefix, "lib/libpython.so"),
	})
	if err != nil {
		t.Fatal(err)
	}
	testenv.Files(t, prefix, map[string]string{
		"include/Python.h": "", "lib/libpython.so": "",
		program: "#!/bin/sh\necho >>" + shellescape.Quote(filepath.Join(prefix, "runs")) +
			"\necho " + shellescape.Quote(string(answer)) + "\n",
	})
	return filepath.Join(prefix, program)
}
