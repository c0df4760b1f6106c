//go:build !linux

package host

// These only let the tool compile on other systems, where every target stops at once and says that it needs Linux.

func owningGroup(string) string { return "" }

// FreeDisk is known only on Linux.
func FreeDisk(string) int64 { return 0 }

// OpenFiles is known only on Linux.
func OpenFiles() uint64 { return 0 }

// OwningGID is known only on Linux.
func OwningGID(string) string { return "" }
