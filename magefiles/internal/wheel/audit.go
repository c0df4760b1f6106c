package wheel

import (
	"context"
	"errors"
	"fmt"
)

// ErrNoIdentity says that model-paddle did not build the wheel.
var ErrNoIdentity = errors.New("holds no build identity")

// Finishing says how Finish changes a wheel.
type Finishing struct {
	Identity Identity
	BuildDir string // as in Expect
	Patchelf string // the program that edits RPATHs
}

// Audit reads a wheel. The error is for a file that cannot be read as one; what is wrong inside goes in the report.
func Audit(ctx context.Context, path string, expect Expect) (Report, error) {
	return Report{}, fmt.Errorf("audit: %w", errors.ErrUnsupported)
}

// AuditInstalled reads the Paddle that is installed in a site-packages folder.
func AuditInstalled(ctx context.Context, sitePackages string) (Report, error) {
	return Report{}, fmt.Errorf("audit: %w", errors.ErrUnsupported)
}

// ReadIdentity reads a wheel's identity and nothing else. The error wraps ErrNoIdentity when it has none.
func ReadIdentity(path string) (Identity, error) { return Identity{}, ErrNoIdentity }

// Finish copies src to dst without the RPATHs that leak the build, and with the identity and a new RECORD.
func Finish(ctx context.Context, src, dst string, finishing Finishing) error {
	return fmt.Errorf("finish: %w", errors.ErrUnsupported)
}
