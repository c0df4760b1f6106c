package recipe

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"model-paddle/magefiles/internal/build/source"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/ui"
)

func TestCheckAndRenewOnATag(t *testing.T) {
	p := newProject(t)
	p.git(p.upstream, "tag", "-am", "Release", "v3.4.0")
	settings := config.Settings{PaddleRepo: p.upstream, PaddleTag: "v3.3.1", PaddleCommit: "abc", Values: map[string]string{}}
	mirrors := source.Mirrors{Dir: filepath.Join(p.root, "sources"), UI: &ui.Printer{W: io.Discard}, Pause: time.Millisecond}
	_, err := mirrors.Lookup(t.Context(), settings, "v3.4.1")
	failsWith(t, err, "the name v3.4.1, then run this again")
	tag := must(mirrors.Lookup(t.Context(), settings, "v3.4.0"))
	commit, facts := Commit{tag.Commit, tag.Objects}, radeon
	facts.Paddle = tag.Version

	first := groupText(Required, editText("a.cc", "old a", "new a")+editText("gone.cc", "x", "y")+"optional = true\n# Why.\n[blobs]\n")
	solved := groupText(Required, editText("b.cc", "absent", "x")+"[[not_needed]]\nfile = 'b.cc'\nhas = 'end b'\nwhy = 'w'\n[blobs]\n")
	p.recipe(map[string]string{
		"series":      "first\nsolved\nold\nwave",
		"first.toml":  first + "  'a.cc'  = '111' # a note\n\"gone.cc\" = \"222\"\n",
		"solved.toml": solved + "'b.cc' = '333'",
		"old.toml":    groupText(Required, editText("c.cc", "absent", "x")+"[when]\npaddle = '< 3.4'"),
		PaddleFile:    "# Facts.\ntag = 'v3.3.1' # the tag\nwheel = 'w'\n",
	})
	const want = "first=applies solved=not_needed old=not_needed wave=applies"
	check := func() Report { return must(must(Load(p.patches())).CheckCommit(t.Context(), commit, facts)) }
	renew := func() ([]string, error) {
		return must(Load(p.patches())).Renew(t.Context(), commit, "v3.4.0", tag.Date, facts)
	}
	equal(t, "before", statuses(check()), want)
	equal(t, "written", strings.Join(must(renew()), " "), "first.toml paddle.toml solved.toml")
	equal(t, "after", statuses(check()), want)
	equal(t, "first", testenv.Read(t, p.patches(), "first.toml"),
		first+"  'a.cc'  = '"+p.git(p.tree, "rev-parse", "HEAD:a.cc")+"' # a note\n")
	equal(t, "facts", testenv.Read(t, p.patches(), PaddleFile),
		"# Facts.\ntag = \"v3.4.0\" # the tag\nwheel = 'w'\ndate = 2026-01-01T00:00:00Z\n")
	equal(t, "written again", len(must(renew())), 0)

	p.recipe(map[string]string{
		"first.toml":  first + "'a.cc' = '111'",
		"solved.toml": groupText(Default, "blobs = {'b.cc' = '3'}\n"+editText("b.cc", "old", "new")),
	})
	before := snapshot(p.patches())
	_, err = renew()
	failsWith(t, err, "solved.toml", "on a line of its own")
	equal(t, "touched", touched(p.patches(), before), "")
}
