package version

import (
	"cmp"
	"testing"
)

func TestCompareGoesByNumber(t *testing.T) {
	ascending := []string{"", "v3.3.1.post1", "6.4.3", "7.2", "7.2.4-43", "7.14", "10.0"}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q) = %d", a, b, got)
			}
		}
	}
	if Compare("7.2", "7.2.0-43") != 0 || MajorMinor("rocm-7.14.1") != "7.14" || Major("10.0") != 10 {
		t.Error("a suffix or a missing part changed the number")
	}
}
