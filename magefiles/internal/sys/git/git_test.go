package git_test

import (
	"path/filepath"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/run"
)

func TestAChildsGitRunsNoHookAndKeepsTheUsersSettings(t *testing.T) {
	origin := t.TempDir()
	testenv.Commit(t, origin, map[string]string{"a": "a"})
	for _, config := range []string{"[core]\nhooksPath = ~/t/hooks", "[init]\ntemplateDir = ~/t"} {
		home := testenv.Files(t, t.TempDir(), map[string]string{".gitconfig": config, "t/hooks/post-checkout": "#!/bin/sh\nexit 1"})
		env := run.Environ().With("HOME", home, "GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"),
			"GIT_CONFIG_COUNT", "1", "GIT_CONFIG_KEY_0", "user.name", "GIT_CONFIG_VALUE_0", "kept")
		clone := run.Cmd{Name: "sh", Args: []string{"-ec", `git clone -q "$0"; git config user.name`, origin}, Dir: t.TempDir(), Env: env}
		if clone.Run(t.Context()) == nil {
			t.Fatal("the hook did not run")
		}
		clone.Dir, clone.Env = t.TempDir(), git.Env(env)
		if got, err := clone.Output(t.Context()); got != "kept" || err != nil {
			t.Errorf("%s: got %q, %v", config, got, err)
		}
	}
}
