//go:build !linux

package host

// Every target stops before it reaches these. They let the package compile, so that it can say so.

func owningGroup(string) string { return "" }

// FreeDisk is known only on Linux.
func FreeDisk(string) int64 { return 0 }

// OpenFiles is known only on Linux.
func OpenFiles() uint64 { return 0 }
