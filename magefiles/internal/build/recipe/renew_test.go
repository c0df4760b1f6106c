package recipe

import (
	"io"
	"strings"
	"testing"
	"time"

	"model-paddle/magefiles/internal/dev/recipetest"

	"model-paddle/magefiles/internal/build/source"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/ui"
)

func TestCheckAndRenewOnATag(t *testing.T) {
	upstream, dir := t.TempDir(), t.TempDir()
	testenv.Commit(t, upstream, map[string]string{"a.cc": "old a\n", "b.cc": "old b\nend b\n", "c.cc": "c\n"})
	testenv.Git(t, upstream, "tag", "-am", "Release", "v3.4.0")
	settings := config.Settings{PaddleRepo: upstream, PaddleTag: "v3.3.1", PaddleCommit: "abc", Values: map[string]string{}}
	mirrors := source.Mirrors{Dir: t.TempDir(), UI: &ui.Printer{W: io.Discard}, Pause: time.Millisecond}
	_, err := mirrors.Lookup(t.Context(), settings, "v3.4.1")
	testenv.FailsWith(t, err, "the name v3.4.1, then run the command again")
	tag := testenv.Must(mirrors.Lookup(t.Context(), settings, "v3.4.0"))
	commit, facts := Commit{tag.Commit, tag.Objects}, radeon
	facts.Paddle = tag.Version

	first := recipetest.GroupText(Required, recipetest.EditText("a.cc", "old a", "new a")+recipetest.EditText("gone.cc", "x", "y")+"optional = true\n# Why.\n[blobs]\n")
	solved := recipetest.GroupText(Required, recipetest.EditText("b.cc", "absent", "x")+"[[not_needed]]\nfile = 'b.cc'\nhas = 'end b'\nwhy = 'w'\n[blobs]\n")
	testenv.Files(t, dir, map[string]string{
		"series":      "first\nsolved\nold\nwave",
		"wave.toml":   recipetest.GroupText(Required, recipetest.EditText("c.cc", "c", "{{wave_size}}")),
		"first.toml":  first + "  'a.cc'  = '111' # a note\n\"gone.cc\" = \"222\"\n",
		"solved.toml": solved + "'b.cc' = '333'",
		"old.toml":    recipetest.GroupText(Required, recipetest.EditText("c.cc", "absent", "x")+"[when]\npaddle = '< 3.4'"),
		PaddleFile:    "# Facts.\ntag = 'v3.3.1' # the tag\nwheel = 'w'\n",
	})
	const want = "first=applies solved=not_needed old=not_needed wave=applies"
	check := func() Report { return testenv.Must(testenv.Must(Load(dir)).CheckCommit(t.Context(), commit, facts)) }
	renew := func() ([]string, error) {
		return testenv.Must(Load(dir)).Renew(t.Context(), commit, "v3.4.0", tag.Date, facts)
	}
	testenv.Equal(t, "before", statuses(check()), want)
	testenv.Equal(t, "written", strings.Join(testenv.Must(renew()), " "), "first.toml paddle.toml solved.toml")
	testenv.Equal(t, "after", statuses(check()), want)
	testenv.Equal(t, "first", testenv.Read(t, dir, "first.toml"),
		first+"  'a.cc'  = '"+testenv.Git(t, upstream, "rev-parse", "HEAD:a.cc")+"' # a note\n")
	testenv.Equal(t, "facts", testenv.Read(t, dir, PaddleFile),
		"# Facts.\ntag = \"v3.4.0\" # the tag\nwheel = 'w'\ndate = 2026-01-01T00:00:00Z\n")
	testenv.Equal(t, "written again", len(testenv.Must(renew())), 0)

	testenv.Files(t, dir, map[string]string{
		"first.toml":  first + "'a.cc' = '111'",
		"solved.toml": recipetest.GroupText(Default, "blobs = {'b.cc' = '3'}\n"+recipetest.EditText("b.cc", "old", "new")),
	})
	before := recipetest.Snapshot(t, dir)
	_, err = renew()
	testenv.FailsWith(t, err, "solved.toml", "on a line of its own")
	testenv.Equal(t, "touched", recipetest.Touched(t, dir, before), "")
}
