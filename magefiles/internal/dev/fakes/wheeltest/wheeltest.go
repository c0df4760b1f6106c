// Package wheeltest makes small wheels and libraries for tests.
package wheeltest

import (
	"testing"

	"model-paddle/magefiles/internal/dev/wheelwriter"
)

// Wheel describes a wheel.
type Wheel = wheelwriter.Wheel

// Pack writes the wheel into a new temporary folder and returns its path.
func Pack(t testing.TB, w Wheel) string {
	t.Helper()
	path, err := w.Write(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return path
}
