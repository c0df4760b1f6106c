package main

import (
	"context"
	"path/filepath"

	"model-paddle/magefiles/internal/build"
	"model-paddle/magefiles/internal/build/checkout"
	"model-paddle/magefiles/internal/host/toolchain"
)

// ExportPatches writes the prepared tree's commits to patches/exported, as `git am` patches.
func ExportPatches() {
	target(false, func(ctx context.Context, s session) error {
		if over, err := s.enter(ctx, toolchain.Nothing); over {
			return err
		}
		tree, base, err := build.Prepared(ctx, s.Settings)
		if err != nil {
			return err
		}
		out := filepath.Join(s.Root, "patches", "exported")
		if err := checkout.Export(ctx, tree, base, out); err != nil {
			return err
		}
		s.ui.OK("Wrote the patches for Paddle %s to %s", s.PaddleTag, out)
		return nil
	})
}
