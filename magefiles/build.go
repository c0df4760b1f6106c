package main

import (
	"context"

	"al.essio.dev/pkg/shellescape"

	"model-paddle/magefiles/internal/build"
	"model-paddle/magefiles/internal/host/detect"
	"model-paddle/magefiles/internal/sys/self"
)

// Prepare fetches Paddle and its submodules, applies the recipe and installs the build tools.
func Prepare() {
	target(false, func(ctx context.Context, s session) error {
		return s.advance(ctx, build.Options{Goal: build.Prepare}, "Prepared", "build")
	})
}

// Configure runs CMake, after whichever earlier steps are missing.
func Configure() {
	target(false, func(ctx context.Context, s session) error {
		return s.advance(ctx, build.Options{Goal: build.Configure}, "Configured", "build")
	})
}

// Build compiles, packages and audits the wheel, resuming where it stopped.
func Build(
	keepGoing *bool, // go on after a failure, and group all failures by cause
	early *bool, // stop after the third parties and the patched files
) {
	target(false, func(ctx context.Context, s session) error {
		options := build.Options{Goal: build.Wheel, KeepGoing: given(keepGoing)}
		if given(early) {
			options.Goal = build.Early
			return s.advance(ctx, options, "The third parties and the patched files build", "build")
		}
		return s.advance(ctx, options, "Built, but not yet run", "verify")
	})
}

func (s session) advance(ctx context.Context, options build.Options, done, next string) error {
	options.Settings, options.UI, options.Needs = s.Settings, s.ui, detect.Paddle()
	if options.Goal < build.Wheel {
		options.Needs = build.SmallNeeds()
	}
	outcome, err := build.Run(ctx, options)
	if err != nil {
		return err
	}
	s.ui.OK("%s. Next: %s %s", done, self.Name(), next)
	if options.Goal == build.Wheel {
		s.tellInstall(outcome)
	}
	if outcome.Warned {
		return errWarnings
	}
	return nil
}

// tellInstall forces the install, since pip takes a rebuilt wheel for the one that it already has.
func (s session) tellInstall(outcome build.Outcome) {
	s.ui.Info("To install it, in a Python %s venv:\n  python -m pip install --force-reinstall %s",
		outcome.Wheel.Identity.Python, shellescape.Quote(outcome.Wheel.Wheel()))
}
