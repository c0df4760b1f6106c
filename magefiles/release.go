package main

import (
	"context"
	"errors"

	"model-paddle/magefiles/internal/release"
	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/release/locate"
)

// Release publishes the last wheel on GitHub, or finishes an interrupted attempt.
func Release(
	unverified *bool, // publish a prerelease that says no GPU has checked it
	dryRun *bool, // write the assets and notes to a folder, and send nothing
	revision *int, // end the tag in -rN, for a rebuild of a published release
	from *string, // release this folder of the wheelhouse instead of the last build
) {
	target(false, func(ctx context.Context, s session) error {
		where, err := locate.GitHub(ctx, s.Settings, s.ui)
		if given(dryRun) && errors.Is(err, locate.ErrNoRepo) {
			s.ui.Warn("%v", err)
			where.Repo, err = github.Repo{Host: "github.com", Owner: "OWNER", Name: "NAME"}, nil
		}
		if err != nil {
			return err
		}
		return release.Run(ctx, release.Options{
			Settings: s.Settings, GitHub: where, UI: s.ui,
			From: given(from), Revision: given(revision), Unverified: given(unverified), DryRun: given(dryRun),
		})
	})
}
