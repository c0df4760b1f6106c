package build

import (
	"os"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/store"
)

func TestEachGoalGoesOnFromTheLast(t *testing.T) {
	m := newMachine(t)
	milestones := []string{"check host", "fetch source", "apply recipe", "scan wave sites", "make venv", "configure",
		"build third parties", "compile patched files", "compile and package", "audit"}
	for _, c := range []struct {
		goal            Goal
		steps, compiled string
	}{
		{Prepare, "fetch source, apply recipe, scan wave sites, make venv", ""},
		{Configure, "check host, apply recipe, configure", ""},
		{Early, "apply recipe, build third parties, compile patched files", "lib.c patched.cc"},
		{Wheel, "apply recipe, build third parties, compile patched files, compile and package, audit",
			"host.cc kernel.cu patched.cc patched.cc"},
		{Wheel, "", ""},
	} {
		m.options.Goal = c.goal
		if r := m.build(); r.ranOf(milestones) != c.steps || r.compiled != c.compiled {
			t.Fatalf("goal %d ran %q and compiled %q", c.goal, r.steps, r.compiled)
		}
	}
	if !strings.Contains(m.objects(), "new") || !strings.Contains(m.last.said, "Nothing has changed") {
		t.Errorf("the wheel holds:\n%s", m.objects())
	}
	if attempt, _ := cache.LastAttempt(m.options.Settings.Cache); len(attempt.Phases) < 6 {
		t.Errorf("a run with nothing to do replaced the timings: %+v", attempt)
	}

	m.must(os.RemoveAll(string(m.tree())))
	if r := m.build(); r.ran("make venv") || !r.ran("fetch source") {
		t.Errorf("with a current wheel and no tree, it ran %q", r.steps)
	}
}

func TestAFailureIsRecordedAndTheBuildResumes(t *testing.T) {
	m := newMachine(t)
	m.options.Goal = Prepare
	m.build()
	m.options.Goal = Wheel
	m.edit("paddle/host.cc", "broken")
	r := m.try()
	attempt, _ := cache.LastAttempt(m.options.Settings.Cache)
	if r.err == nil || strings.Contains(r.compiled, "kernel.cu") || attempt.FailedStep != "patched files" ||
		attempt.Log != m.tree().Log("build") || !store.Exists(m.tree().Running()) {
		t.Fatalf("%v after compiling %q: %+v", r.err, r.compiled, attempt)
	}
	m.options.KeepGoing = true
	if r := m.try(); r.err == nil || r.ran("compile patched files") || r.compiled != "host.cc kernel.cu patched.cc" {
		t.Errorf("-keepGoing gave %v after compiling %q", r.err, r.compiled)
	}
	m.edit("paddle/host.cc", "host\n")
	if r := m.build(); r.compiled != "host.cc" || r.Wheel.Identity.LocalEdits || store.Exists(m.tree().Running()) {
		t.Errorf("the resumed build compiled %q", r.compiled)
	}
}

func TestFlashAttentionFallsBack(t *testing.T) {
	m := newMachine(t)
	testenv.Commit(t, m.upstream, map[string]string{"flash.cmake": flashAttention})
	testenv.Git(t, m.upstream, "tag", "--force", "v3.3.1")

	t.Setenv("FLASH_FAILS", "cp: No space left on device")
	if r := m.try(); r.err == nil || strings.Contains(r.said, "goes on") {
		t.Fatalf("a full disk gave %v:\n%s", r.err, r.said)
	}
	t.Setenv("FLASH_FAILS", "clang: error: unsupported HIP gpu architecture: gfx928")
	m.options.Settings.PatchesSkip = []string{"no-flashattn"}
	if r := m.try(); r.err == nil || strings.Contains(r.said, "goes on") {
		t.Fatalf("against the user's choice, it gave %v:\n%s", r.err, r.said)
	}

	m.options.Settings.PatchesSkip, m.options.KeepGoing = nil, true
	r := m.build()
	if strings.Count(r.said, "goes on with the group no-flashattn") != 1 || len(r.Wheel.Identity.Fallbacks) != 1 ||
		r.compiled != "flashattn host.cc kernel.cu patched.cc" { // lib.c is kept from the run before
		t.Fatalf("it compiled %q:\n%s", r.compiled, r.said)
	}
	m.edit("paddle/host.cc", "mine")
	if r := m.build(); r.compiled != "host.cc" || strings.Contains(r.said, "goes on") {
		t.Errorf("a resume compiled %q:\n%s", r.compiled, r.said)
	}

	t.Setenv("FLASH_FAILS", "")
	m.options.Settings.PatchesSkip = []string{"no-flashattn"}
	if r := m.build(); !strings.Contains(r.compiled, "flashattn") || len(r.Wheel.Identity.Fallbacks) > 0 {
		t.Errorf("the warning's advice compiled %q: %+v", r.compiled, r.Wheel.Identity)
	}
}
