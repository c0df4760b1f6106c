package main

import (
	"context"
	"fmt"

	"model-paddle/magefiles/internal/detect"
	"model-paddle/magefiles/internal/host"
)

// Env prints the exports that a wheel needs on this host, for a shell to evaluate.
func Env() {
	target(true, func(ctx context.Context, s session) error {
		install, err := detect.FindROCm(ctx, s.Settings)
		if err != nil {
			return err
		}
		_, err = fmt.Print(host.Read(ctx, s.SysRoot, install).Exports(install, s.Targets))
		return err
	})
}
