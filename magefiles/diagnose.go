package main

import (
	"context"
	"path/filepath"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/diagnose"
)

// Diagnose finds the first real error in a log or a Python traceback, with its cause and fix.
func Diagnose(log string,
	json *bool, // print one JSON document
) {
	target(given(json), func(ctx context.Context, s session) error {
		groups := map[string][]string{}
		// A recipe that does not load may be the very failure, so the diagnosis goes on without it.
		if loaded, err := recipe.Load(filepath.Join(s.Root, "patches")); err == nil {
			for _, group := range loaded.Groups {
				for _, path := range group.Paths() {
					groups[path] = append(groups[path], group.Name)
				}
			}
		}
		report, err := diagnose.File(ctx, log, diagnose.Options{Groups: groups})
		if err != nil {
			return err
		}
		s.ui.Info("%s", report.Summary(log))
		return s.emit(report)
	})
}
