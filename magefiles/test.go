package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"model-paddle/magefiles/internal/build"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/dev/suite"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/toolchain"
	"model-paddle/magefiles/internal/sys/store"
)

// Test runs every linter and test, installing what they need first.
// On a host with no ROCm it sets up a Debian root for the tests that need one, and Podman for those of containers.
func Test(
	quick *bool, // only the tests that need no ROCm and install nothing
	lint *bool, // only the linters
	packages *string, // only the tests of these Go packages, such as ./magefiles/internal/config
	race *bool, // run the tests with Go's race detector
) {
	target(false, func(ctx context.Context, s session) error {
		if err := s.needCheckout(); err != nil {
			return err
		}
		tests := suite.Suite{
			Root: s.Root, Fixtures: cache.Fixtures(s.Cache), UI: s.ui,
			Packages: cmp.Or(given(packages), "./..."), Race: given(race),
		}
		unlock, err := cache.Share(tests.Fixtures)
		if err != nil {
			return err
		}
		defer unlock()
		switch {
		case given(lint) && given(quick):
			return errors.Join(tests.Lint(ctx), tests.Quick(ctx))
		case given(lint):
			return tests.Lint(ctx)
		case given(quick):
			return tests.Quick(ctx)
		}
		needs, err := tests.Needs(ctx)
		if err != nil {
			return err
		}
		err = s.testWithROCm(ctx, tests, needs, packages == nil)
		if !needs.Engine || host.CurrentToolchain().Kind != host.OnHost || ctx.Err() != nil {
			return err
		}
		// An engine cannot run inside the Debian root, so its tests come after the run in there.
		if status, isPassedOn := errors.AsType[exitStatus](err); isPassedOn {
			err = nil
			if status != 0 {
				err = errors.New("the run in the Debian root failed. Fix what it printed above, then run the command again")
			}
		}
		return errors.Join(err, tests.TestEngine(ctx, cmp.Or(s.Lab, cache.Lab(s.Cache))))
	})
}

// testWithROCm moves to the Debian root if the tests need a ROCm that the host lacks.
func (s session) testWithROCm(ctx context.Context, tests suite.Suite, needs suite.Needs, lint bool) error {
	if needs.ROCm {
		if over, err := s.enter(ctx, toolchain.Checkout); over {
			return err
		}
	}
	interpreter, err := build.Python(ctx, s.Settings)
	if err != nil {
		return err
	}
	tests.Python = interpreter.Executable
	if !lint {
		return tests.Test(ctx, needs)
	}
	return errors.Join(tests.Lint(ctx), tests.Test(ctx, needs))
}

func (s session) needCheckout() error {
	if !store.Exists(filepath.Join(s.Root, "go.mod")) {
		return errors.New("this target works on the project's source, which the tarball lacks. " +
			"Run it in a git clone, with Go installed")
	}
	return nil
}
