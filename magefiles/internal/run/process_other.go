//go:build !linux

package run

import "os/exec"

// Other systems compile this package only so that a target can say that it needs Linux.

func isolate(*exec.Cmd, bool) {}

// Reap needs Linux's /proc.
func Reap(_, _ string) {}

// RaiseOpenFiles matters to builds alone, which need Linux.
func RaiseOpenFiles() error { return nil }
