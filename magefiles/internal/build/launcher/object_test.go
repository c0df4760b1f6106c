package launcher

import (
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
)

// glibc silently ignores a tunable that is misspelt or out of range, so its loader is asked what it made of them.
func TestTheCompilersMallocIsTunedAndTheUsersChoiceWins(t *testing.T) {
	list := testenv.LabTool(t, "ld.so") + " --list-tunables"
	inEffect := func(prefix, usersOwn string) map[string]string {
		log := filepath.Join(t.TempDir(), "log")
		w := newTree(t, "", withEnv("GLIBC_TUNABLES", usersOwn), wrapCompiler(t, prefix+list+" >"+log))
		w.compile(fromCompiler, "host.cc")
		values := map[string]string{}
		for line := range strings.Lines(testenv.Read(t, log)) {
			name, rest, _ := strings.Cut(strings.TrimPrefix(line, "glibc.malloc."), ": ")
			values[name], _, _ = strings.Cut(rest, " ")
		}
		return values
	}
	untuned, tuned := inEffect("env -u GLIBC_TUNABLES ", ""), inEffect("", "")
	overridden := inEffect("", "glibc.malloc.hugetlb=0")
	for name, wantChange := range map[string]bool{"hugetlb": true, "tcache_count": true, "top_pad": true, "tcache_max": false} {
		if changed := tuned[name] != untuned[name]; changed != wantChange {
			t.Errorf("%s is %q for the compiler, and %q by default", name, tuned[name], untuned[name])
		}
	}
	if overridden["hugetlb"] != untuned["hugetlb"] || overridden["top_pad"] != tuned["top_pad"] {
		t.Errorf("with the user's hugetlb=0, hugetlb is %s and top_pad is %s", overridden["hugetlb"], overridden["top_pad"])
	}
}
