package usage

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

func targets(t testing.TB) Targets {
	all, err := Read(fstest.MapFS{
		"a.go": {Data: []byte("package main\nfunc Build(keepGoing *bool, jobs *int) {}\nfunc CheckPatches(dir string, " +
			"out *string) {}\nfunc helper() {}")},
		"a_test.go": {Data: []byte("package main\nfunc TestX() {}")},
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestCheck(t *testing.T) {
	for line, want := range map[string]string{
		"":                               "[]",
		"build -h":                       "[-h build]",
		"-h check-patches":               "[-h checkPatches]",
		"build -jobs=2 --help":           "[-h build]",
		"--help":                         "[-l]",
		"-v BUILD --keep-going -jobs 3":  "[-v build -keepGoing=true -jobs=3]",
		"checkPatches -out=a=b src":      "[checkPatches src -out=a=b]",
		"build checkPatches build":       "[build checkPatches build]",
		"build typo":                     `"typo" is not a target`,
		"helper":                         `"helper" is not a target`,
		"testx":                          `"testx" is not a target`,
		"-x build":                       `"-x" is not a target`,
		"build -fast":                    "build has no flag -fast (it has -jobs, -keepGoing)",
		"build -jobs=many":               "-jobs needs a value",
		"checkPatches src -out":          "-out needs a value",
		"checkPatches":                   "checkPatches needs DIR",
		"build AMDGPU_TARGETS=gfx942 -v": `"AMDGPU_TARGETS=gfx942" is not a target`,
	} {
		args, err := targets(t).Check(strings.Fields(line))
		got := fmt.Sprint(args)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
}

func FuzzCheckIsStable(f *testing.F) {
	f.Add("build --keep-going -jobs 3 checkPatches -out x src")
	all := targets(f)
	f.Fuzz(func(t *testing.T, line string) {
		once, err := all.Check(strings.Split(line, " "))
		if twice, again := all.Check(once); err == nil && (again != nil || !reflect.DeepEqual(once, twice)) {
			t.Errorf("%q became %q, then %q (%v)", line, once, twice, again)
		}
	})
}
