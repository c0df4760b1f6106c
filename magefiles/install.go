package main

import (
	"context"

	"model-paddle/magefiles/internal/host/toolchain"
	"model-paddle/magefiles/internal/release/install"
	"model-paddle/magefiles/internal/release/locate"
)

// Install puts the released wheel that fits this host into a venv, and verifies it.
func Install(
	python *string, // a venv's interpreter to install for, or the Python to make the venv from
	venv *string, // the venv, made if missing (default: the active one, or ./.venv)
	local *bool, // install the last wheel built instead of a release
	wheel *string, // install this wheel file instead of a release
	tag *string, // install this release, if it fits; the only way to get a variant
	unverified *bool, // accept a prerelease that no GPU has checked
) {
	target(false, func(ctx context.Context, s session) (err error) {
		if over, err := s.enter(ctx, toolchain.Runtime, given(python), given(venv), given(wheel)); over {
			return err
		}
		options := install.Options{
			Settings: s.Settings, UI: s.ui,
			Python: given(python), Venv: given(venv),
			Local: given(local), Wheel: given(wheel), Tag: given(tag), Unverified: given(unverified),
		}
		if !options.Local && options.Wheel == "" {
			if options.GitHub, err = locate.GitHub(ctx, s.Settings, s.ui); err != nil {
				return err
			}
		}
		result, err := install.Run(ctx, options)
		if err != nil {
			return err
		}
		return exitWith(result.ExitStatus())
	})
}
