package main

import (
	"context"

	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/toolchain"
)

// enter reruns this command line in the toolchain, unless this process is the one to do the work. It reports whether
// the target is over, with the error that ends it. files are the paths that the flags name.
func (s *session) enter(ctx context.Context, need toolchain.Need, files ...string) (over bool, err error) {
	if s.toolchain = host.CurrentToolchain(); s.toolchain.Kind != host.OnHost {
		return false, nil
	}
	choice, err := toolchain.Choose(ctx, s.Settings, need)
	if s.toolchain = choice.Toolchain; err != nil || choice.Kind == host.OnHost {
		return err != nil, err
	}
	command, err := toolchain.Self(s.Settings, s.problems, files)
	if err != nil {
		return true, err
	}
	if s.Chosen["TOOLCHAIN"] == "" {
		s.problems.Info("This runs in %s: %s.", choice.Words(), choice.Reason)
	}
	status, err := choice.Run(ctx, command)
	if err != nil {
		return true, err
	}
	return true, exitStatus(status)
}
