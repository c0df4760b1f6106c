package build

import (
	"testing"

	"model-paddle/magefiles/internal/build/launcher"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/store"
)

func TestObjectsThatAnotherLauncherMadeAreNotKept(t *testing.T) {
	var j job
	j.tree = cache.Tree(t.TempDir())
	j.project.Tree = j.tree
	for revision, want := range map[int]bool{launcher.Revision: true, launcher.Revision - 1: false} {
		if err := j.record("toolchain", store.Fingerprint(j.inputs.Compiler, j.inputs.Options.Flags, revision)); err != nil {
			t.Fatal(err)
		}
		testenv.Equal(t, "the objects are kept", j.hasSameCompiler(), want)
	}
}
