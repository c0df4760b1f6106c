package redact

import (
	"strings"
	"testing"
)

func TestClean(t *testing.T) {
	p := person{secrets: []string{"opaque-value"}, homes: []string{"/srv/al/"}, users: []string{"al", "root", ""},
		hosts: []string{"al-desk.lan", "al-desk"}}
	token := "ghp_" + strings.Repeat("a1", 18)
	for text, want := range map[string]string{
		"/srv/al/x -I/srv/al:/srv/alps":                "~/x -I~:/srv/alps",
		"al al al@al-desk AL-DESK.lan malloc":          "[user] [user] [user]@[host] [host] malloc",
		"the root cause on gfx1151":                    "the root cause on gfx1151",
		"/home/other/x /mnt/c/Users/Jo Doe/src":        "/home/[user]/x /mnt/c/Users/[user]/src",
		`C:\Users\Jo\.wslconfig`:                       `C:\Users\[user]\.wslconfig`,
		"https://me:p@ss@example.test/a@b":             "https://example.test/a@b",
		"got " + token + ".":                           "got [token].",
		token[:9] + "\x1b[0m" + token[9:]:              "[token]",
		"x?access_token=abc&y -DMY_PASSWORD='a b' end": "x?access_token=[token]&y -DMY_PASSWORD=[token] end",
		"Authorization: Bearer abc.def":                "Authorization: Bearer [token]",
		"with opaque-value in it":                      "with [token] in it",
		"Uuid: GPU-0123456789abcdef, GPU-XX":           "Uuid: GPU-[serial], GPU-XX",
		"unique_id 10000000000000000001":               "unique_id [serial]",
		"a\x00\x07\u202eb\tc\r\n":                      "ab\tc\n",
		"error: unexpected token: ')'":                 "error: unexpected token: ')'",
	} {
		if got := p.clean(text); got != want || p.clean(got) != want {
			t.Errorf("clean(%q) = %q, then %q; want %q", text, got, p.clean(got), want)
		}
	}
}

func TestTextKnowsThisUser(t *testing.T) {
	t.Setenv("HOME", "/data/zelda")
	t.Setenv("USER", "zelda")
	t.Setenv("GH_ENTERPRISE_TOKEN", "no-known-shape")
	const text = "zelda in /data/zelda/src, no-known-shape, https://a:b@example.test"
	if got := Text(text); got != "[user] in ~/src, [token], https://example.test" {
		t.Error(got)
	}
	if got := Credentials(text); got != "zelda in /data/zelda/src, [token], https://example.test" {
		t.Error(got)
	}
}
