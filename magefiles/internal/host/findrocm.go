package host

import (
	"context"
	"errors"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/self"
)

// FindROCm is rocm.Find for the settings, with an error that names the setting to change.
func FindROCm(ctx context.Context, s config.Settings) (rocm.Install, error) {
	install, err := rocm.Find(ctx, s.ROCmPath, s.ROCmVersion)
	_, hasOwnFix := errors.AsType[*rocm.NotReadyError](err)
	switch {
	case err == nil || hasOwnFix:
		return install, err
	case s.ROCmPath == "":
		return install, fmt.Errorf("%w. Set ROCM_PATH to where it is, or run %s for how to install it",
			err, self.Command("detect"))
	}
	fix := "Set it to ROCm's folder, such as /opt/rocm, or remove it"
	if other, searchErr := rocm.Find(ctx, "", s.ROCmVersion); searchErr == nil {
		fix = "Remove it, or use ROCM_PATH=" + shellescape.Quote(other.Root)
	}
	return install, fmt.Errorf("ROCM_PATH, set in %s: %w. %s", s.Where("ROCM_PATH"), err, fix)
}
