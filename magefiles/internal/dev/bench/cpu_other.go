//go:build !linux

package bench

// cpuSeconds is never reached: every target stops first on a system other than Linux.
func cpuSeconds() float64 { return 0 }
