package main

import (
	"embed"
	"os"

	"model-paddle/magefiles/internal/build/launcher"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/sys/usage"
)

//go:embed *.go
var magefiles embed.FS

// init is the only place that runs before Mage's generated main.
func init() {
	if launcher.Invoked() {
		os.Exit(launcher.Main())
	}
	targets, err := usage.Read(magefiles)
	var args []string
	if err == nil {
		args, err = targets.Check(os.Args[1:])
	}
	if err != nil {
		ui.New(os.Stderr).Error("%v", err)
		os.Exit(1)
	}
	os.Args = append(os.Args[:1], args...)
}
