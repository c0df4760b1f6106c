package main

import (
	"context"

	"model-paddle/magefiles/internal/host/detect"
	"model-paddle/magefiles/internal/host/toolchain"
)

// Detect checks this host's GPU, ROCm and prerequisites, and gives the settings to use.
func Detect(
	json *bool, // print one JSON document
) {
	target(given(json), func(ctx context.Context, s session) error {
		if over, err := s.enter(ctx, toolchain.Nothing); over {
			return err
		}
		report := detect.Run(ctx, s.Settings, detect.Paddle())
		if ctx.Err() != nil {
			return ctx.Err()
		}
		report.Toolchain = s.toolchain
		report.Print(s.ui)
		if err := s.emit(report); err != nil {
			return err
		}
		switch report.Status {
		case detect.Critical:
			return errFailed
		case detect.Warnings:
			return errWarnings
		}
		return nil
	})
}
