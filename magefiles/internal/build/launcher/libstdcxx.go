package launcher

import (
	"context"
	"fmt"
	"path/filepath"

	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
)

// From libstdc++ 15 on, the other standard headers no longer include <cstdint>. Paddle and its third parties count on
// that in more files than anyone has listed, so every C++ and HIP compile gets the header from its command line.
const (
	firstLibstdcxxWithoutCstdint = 15
	forcedHeader                 = "cstdint"
)

// setForcedInclude sets the options that force the header in, if this host's libstdc++ calls for it.
func (cfg *launchConfig) setForcedInclude(ctx context.Context, o Options) error {
	release, err := o.ROCm.Libstdcxx(ctx, o.Env)
	if err != nil {
		return fmt.Errorf("%w\nRun %s for what the compiler lacks", err, self.Command("detect"))
	}
	if release < firstLibstdcxxWithoutCstdint {
		return nil
	}
	// One command can compile C or assembler too. Those languages have no such header, and find this empty one.
	emptyHeaders := cfg.path("not-cxx")
	cfg.ForcedInclude = []string{"-include", forcedHeader, "-idirafter", emptyHeaders}
	return store.Write(filepath.Join(emptyHeaders, forcedHeader), nil, 0o644)
}
