package main

import (
	"context"
	"path/filepath"

	"model-paddle/magefiles/internal/patch"
	"model-paddle/magefiles/internal/rocm"
)

// CheckPatches says what each edit group would do to a Paddle source tree, changing nothing.
func CheckPatches(dir string,
	json *bool, // print one JSON document
) {
	target(given(json), func(ctx context.Context, s session) error {
		recipe, err := patch.Load(filepath.Join(s.Root, "patches"))
		if err != nil {
			return err
		}
		facts := patch.Facts{ROCm: s.ROCmVersion, Targets: s.Targets, Enable: s.PatchesEnable, Skip: s.PatchesSkip}
		if facts.Paddle, err = patch.TreeVersion(dir); err != nil {
			return err
		}
		// A tree can be checked on a machine that has no ROCm.
		if install, err := rocm.Find(ctx, s.ROCmPath, s.ROCmVersion); err == nil {
			facts.ROCm = install.Version
		} else if s.ROCmPath != "" {
			s.ui.Warn("%v", err)
		}
		report, err := recipe.Check(ctx, dir, facts)
		if err != nil {
			return err
		}
		s.ui.Step("The recipe on %s, for ROCm %s", dir, facts.ROCm)
		report.Print(s.ui)
		for _, warning := range report.Warnings {
			s.ui.Warn("%s", warning)
		}
		if err := s.emit(report); err != nil {
			return err
		}
		switch {
		case report.Err() != nil:
			s.ui.Error("a required group does not match, so prepare would stop on this source. patches/README.md says how to mend a group")
			return errFailed
		case len(report.Warnings) > 0:
			return errWarnings
		}
		return nil
	})
}
