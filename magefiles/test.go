package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/checks"
	"model-paddle/magefiles/internal/store"
)

// Test runs every linter and test, installing what they need first.
// On a host with no ROCm it sets up a Debian root that has one.
func Test(
	lint *bool, // only the linters
	packages *string, // only the tests of these Go packages, such as ./magefiles/internal/patch
) {
	target(false, func(ctx context.Context, s session) error {
		if err := s.needCheckout(); err != nil {
			return err
		}
		if moved, err := s.inLab(ctx); moved {
			return err
		}
		suite := checks.Suite{Root: s.Root, Fixtures: filepath.Join(s.Cache, cache.Fixtures), UI: s.ui}
		if err := checks.Install(ctx, suite.Fixtures, s.Python, s.ui); err != nil {
			return err
		}
		var failed []string
		if packages == nil {
			failed = suite.Lint(ctx)
		}
		if !given(lint) && suite.Test(ctx, cmp.Or(given(packages), "./...")) != nil {
			failed = append(failed, "the tests")
		}
		if len(failed) > 0 {
			return fmt.Errorf("these failed: %s. Their output is above; mend them and run `go tool mage test`", strings.Join(failed, "; "))
		}
		return nil
	})
}

func (s session) needCheckout() error {
	if !store.Exists(filepath.Join(s.Root, "go.mod")) {
		return errors.New("this target works on the project's source, which the tarball lacks. Run it in a git clone, with Go installed")
	}
	return nil
}
