package launcher

import (
	"path/filepath"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
)

func TestTheCompilersMallocIsTunedAndTheUsersChoiceComesLast(t *testing.T) {
	const own = "glibc.malloc.hugetlb=0"
	for given, want := range map[string]string{"": mallocTuning, own: mallocTuning + ":" + own} {
		log := filepath.Join(t.TempDir(), "log")
		w := newTree(t, t.TempDir(), withEnv("GLIBC_TUNABLES", given), wrapCompiler(t, `printf %s "$GLIBC_TUNABLES" >`+log))
		w.compile(fromCompiler, "host.cc")
		if got := testenv.Read(t, log); got != want {
			t.Errorf("given %q, the compiler saw %q", given, got)
		}
	}
}
