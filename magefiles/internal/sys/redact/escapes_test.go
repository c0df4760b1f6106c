package redact

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzStripEscapes(f *testing.F) {
	sequence := regexp.MustCompile(`\x1b(?:\[[ -?]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\([0-~])?`)
	for _, text := range []string{
		"plain", "\x1b[01;31m\x1b[Kerror:\x1b(B\x1b[m", "a\x1b", "a\x1b[1", "\x1b[1\nerror", "\x1b(\nerror",
		"\x1b]8;;https://example.test\a-Wall\x1b]8;;\x1b\\", "\x1b]0;title\nerror\a", "\x1b]\x1b[0m\a",
		strings.Repeat("\x1b]x\x1b[1", 1000),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := string(StripEscapes([]byte(text))), sequence.ReplaceAllString(text, ""); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	})
}
