package localwork

import (
	"strings"
	"testing"
)

func FuzzParseStatus(f *testing.F) {
	for _, name := range []string{"a.cc", "two words", " ? 1 u ", "line\nbreak"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		for _, start := range []string{"? ", "! ", "1 .M N... 100644 100644 100644 a b ", "u UU N... 1 2 3 4 a b c "} {
			got, c := parseStatus(start + name)
			if got != name || c.untracked != (len(start) == 2) || c.ignored != (start == "! ") {
				t.Errorf("%q gave %q and %+v", start+name, got, c)
			}
		}
		if got, _ := parseStatus(name); !strings.HasSuffix(name, got) {
			t.Errorf("%q gave %q", name, got)
		}
	})
}
