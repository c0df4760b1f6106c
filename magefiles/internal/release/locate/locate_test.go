package locate

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/fakes/githubtest"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/git"
)

func TestRepo(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	t.Setenv("GH_HOST", githubtest.Host)
	for text, want := range map[string]string{
		"acme/wheels": "github.localhost/acme/wheels", " acme/wheels.git/ ": "github.localhost/acme/wheels",
		"GitHub.localhost/acme/.wheels": "github.localhost/acme/.wheels", "git@github.localhost:acme/wheels.git": "github.localhost/acme/wheels",
		"https://me:hunter2@github.localhost/acme/wheels/": "github.localhost/acme/wheels", "127.0.0.1:8443/a/b": "127.0.0.1:8443/a/b",
		"wheels": "", "acme/..": "", "acme/wheels; ls": "", "https://me:hunter2@github.localhost/acme": "",
	} {
		repo, err := Repo(t.Context(), config.Settings{ReleaseRepo: text})
		if (want == "") != (err != nil) || err == nil && repo.String() != want || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, %v", text, repo, err)
		}
	}

	root := testenv.Files(t, t.TempDir(), map[string]string{"below/file": ""})
	for _, step := range []struct{ git, want string }{
		{"init --quiet", ""},
		{"remote add origin ../some/clone", ""},
		{"remote add fork https://github.localhost/me/fork.git", "github.localhost/me/fork"},
		{"remote set-url origin ssh://git@github.localhost/acme/wheels", "github.localhost/acme/wheels"},
		{"config url./mirror/.insteadOf ssh://git@github.localhost/", "github.localhost/acme/wheels"},
	} {
		if err := git.Repo(root).Run(t.Context(), strings.Fields(step.git)...); err != nil {
			t.Fatal(err)
		}
		repo, err := Repo(t.Context(), config.Settings{Root: root})
		if errors.Is(err, ErrNoRepo) != (step.want == "") || err == nil && repo.String() != step.want {
			t.Errorf("after %s: %v, %v", step.git, repo, err)
		}
	}
	if _, err := Repo(t.Context(), config.Settings{Root: filepath.Join(root, "below")}); !errors.Is(err, ErrNoRepo) {
		t.Errorf("a folder inside another project took its remote: %v", err)
	}
}
