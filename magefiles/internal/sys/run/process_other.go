//go:build !linux

package run

import "os/exec"

// Other systems compile this package only so that a target can say that it needs Linux.

func isolate(*exec.Cmd, bool) {}

func marked(_, _ string) []Process { return nil }

func reap(_, _ string) {}

func endSession(int) {}

// RaiseOpenFiles matters to builds alone, which need Linux.
func RaiseOpenFiles() error { return nil }
