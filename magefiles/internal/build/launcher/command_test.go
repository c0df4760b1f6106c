package launcher

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]command{
		"/r/clang++ -DA -isystem /i -Xclang -M -MD -MT a.o -MF a.o.d -o a.o -c /s/a.cc": {
			Compiler: "/r/clang++", Flags: strings.Fields("-DA -isystem /i -Xclang -M"), Source: "/s/a.cc", Object: "a.o",
			Depfile: "a.o.d", DepTarget: "a.o",
		},
		"/r/hipcc -M /s/a.cu -o /b/a.o.depend.pre -fPIC": {
			Compiler: "/r/hipcc", Flags: []string{"-fPIC"}, Source: "/s/a.cu", Object: "/b/a.o",
			Depfile: "/b/a.o.depend.pre", DepTarget: "/b/a.o", Listing: true,
		},
	} {
		if got, ok := parse(strings.Fields(line)); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", line, got, ok)
		}
	}
	for _, line := range []string{
		"cc a.o b.o -o a", "cc -c a.cc", "cc -c a.cc b.cc -o a.o", "cc -c a.cc -o", "cc -c a.S -o a.o", "cc @options -c a.cc -o a.o",
		"cc -MMD -c a.cc -o a.o", "cc -MD -c a.cc -o a.o", "cc -ftime-trace -c a.cc -o a.o", "cc -x c -c a.cc -o a.o",
		"hipcc -M a.cu -o a.d", "cc -M a.cc -o a.o.depend.pre", "cmake -E rm -c a.cc -o a.o",
	} {
		if _, ok := parse(strings.Fields(line)); ok {
			t.Errorf("%s: accepted", line)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("cc -I x -c a.cc -o a.o -MD -MF a.d")
	f.Add("hipcc -M a.cu -o a.depend.pre -Xarch_host -O1")
	f.Fuzz(func(t *testing.T, line string) {
		c, ok := parse(strings.Split(line, " "))
		if !ok {
			return
		}
		again, ok := parse(slices.Concat([]string{c.Compiler}, c.Flags, []string{"-o", "x", "-c", c.Source}))
		if !ok || again.Source != c.Source || !slices.Equal(again.Flags, c.Flags) {
			t.Errorf("%+v became %+v", c, again)
		}
		if kept := mapPaths(c.Flags, func(_, path string) string { return path }); !slices.Equal(kept, c.Flags) {
			t.Errorf("%q became %q", c.Flags, kept)
		}
	})
}

func FuzzDepfile(f *testing.F) {
	f.Add("/a b/c#d$e.h", "../é:f.h")
	f.Fuzz(func(t *testing.T, a, b string) {
		parseDepfile(a)
		if a == "" || b == "" || strings.ContainsAny(a+b, "\\\n\x00") {
			return // Make has no way to write these
		}
		if got := parseDepfile(string(formatDepfile("object", []string{a, b}))); !slices.Equal(got, []string{a, b}) {
			t.Errorf("got %q", got)
		}
	})
}
