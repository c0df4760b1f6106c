package checkout

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/run"
)

// dyingGit is git, but for its Nth run: that one leaves the lock that git would hold, and kills its caller.
const dyingGit = `#!/bin/sh
read -r runs < "$COUNTER"
echo $((runs + 1)) > "$COUNTER"
[ "$runs" = "$FATAL_RUN" ] || exec "$REAL_GIT" "$@"
case "$*" in
*update-index*) : > .git/index.lock ;;
*update-ref*) "$REAL_GIT" "$@"; : > .git/HEAD.lock ;;
esac
kill -9 $PPID
`

// killAt runs Apply in a child, and reports whether it lived long enough to be killed at that run of git.
func (p *project) killAt(fatalRun int) bool {
	bin := testenv.Files(p, p.TempDir(), map[string]string{"git": dyingGit, "counter": "0\n"})
	env := run.Environ().Prepend("PATH", bin).With("REAL_GIT", testenv.Tool(p, "git"), "COUNTER", filepath.Join(bin, "counter"),
		"FATAL_RUN", strconv.Itoa(fatalRun), "VICTIM_ROOT", p.root, "VICTIM_BASE", p.base, "TMPDIR", bin)
	out, err := run.Cmd{Name: os.Args[0], Args: []string{"-test.run=^TestApplySurvivesSIGKILL$"}, Env: env}.Output(p.Context())
	if failure, ok := errors.AsType[*run.Error](err); err != nil && (!ok || failure.ExitCode != -1) {
		p.Fatal(err, out)
	}
	return err != nil
}

func TestApplySurvivesSIGKILL(t *testing.T) {
	testenv.Slow(t)
	if root := os.Getenv("VICTIM_ROOT"); root != "" {
		victim := project{T: t, root: root, tree: filepath.Join(root, "Paddle"), base: os.Getenv("VICTIM_BASE")}
		victim.apply(with(instinct(), "extra"))
		testenv.Equal(t, "log", victim.log(), "first, wave, extra, mine")
		return
	}
	p := newProject(t)
	p.apply(radeon)
	p.commit("c.cc", "c", "mine")
	p.edit("a.cc", "end a", "unsaved")
	head, halfDone := p.head(), 0
	for fatalRun := 0; p.killAt(fatalRun); fatalRun++ {
		if p.head() == head && p.read("gpu/wave.h") == "#define WAVE 64\n" {
			halfDone = fatalRun
		}
		// The next run has other settings, so it cannot just repeat the killed one.
		p.apply(radeon)
		testenv.Equal(t, "after a kill at "+strconv.Itoa(fatalRun), p.head()+p.status(), head+" M a.cc")
		testenv.Equal(t, "edit", p.read("a.cc"), "new a\n"+middle+"unsaved\n")
	}
	if halfDone == 0 {
		t.Fatal("no kill fell between the files and HEAD")
	}

	// An edit made after the kill is not taken for the killed run's work.
	p.apply(radeon)
	p.killAt(halfDone)
	p.edit("b.cc", "end b", "later")
	p.apply(radeon)
	testenv.Equal(t, "later edit", p.read("b.cc"), "new b\n"+middle+"later\n")
	testenv.Equal(t, "header", p.read("gpu/wave.h"), "#define WAVE 32\n")
}
