package launcher

import (
	"fmt"

	"model-paddle/magefiles/internal/sys/store"
)

// A compiler on Make's command line can only be replaced with `override`. Any other keeps its usual rank, so that
// a Makefile's own choice still wins. filter-out keeps a nested Make from adding the launcher twice.
const wrapVariable = `ifeq ($(origin %[1]s),command line)
override %[1]s := %[2]s $(filter-out %[2]s,$(%[1]s))
else
%[1]s := %[2]s $(filter-out %[2]s,$(%[1]s))
endif
`

// writeMakefile writes the file for MAKEFILES, which Make reads before any other. It puts the launcher in front of
// the compilers of third parties that Make builds. CC and CXX cannot carry it: CMake and FindHIP read those too.
func (cfg *launchConfig) writeMakefile() (string, error) {
	path := cfg.path("launcher.mk")
	text := fmt.Sprintf(wrapVariable, "CC", cfg.path(plainName)) + fmt.Sprintf(wrapVariable, "CXX", cfg.path(plainName))
	return path, store.Write(path, []byte(text), 0o644)
}
