package github_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/fakes/githubtest"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/ui"
)

func TestFindRepo(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	t.Setenv("GH_HOST", githubtest.Host)
	for text, want := range map[string]string{
		"acme/wheels": "github.localhost/acme/wheels", " acme/wheels.git/ ": "github.localhost/acme/wheels",
		"GitHub.localhost/acme/.wheels": "github.localhost/acme/.wheels", "git@github.localhost:acme/wheels.git": "github.localhost/acme/wheels",
		"https://me:hunter2@github.localhost/acme/wheels/": "github.localhost/acme/wheels", "127.0.0.1:8443/a/b": "127.0.0.1:8443/a/b",
		"wheels": "", "acme/..": "", "acme/wheels; ls": "", "https://me:hunter2@github.localhost/acme": "",
	} {
		repo, err := github.FindRepo(t.Context(), config.Settings{ReleaseRepo: text})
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
		repo, err := github.FindRepo(t.Context(), config.Settings{Root: root})
		if errors.Is(err, github.ErrNoRepo) != (step.want == "") || err == nil && repo.String() != step.want {
			t.Errorf("after %s: %v, %v", step.git, repo, err)
		}
	}
	if _, err := github.FindRepo(t.Context(), config.Settings{Root: filepath.Join(root, "below")}); !errors.Is(err, github.ErrNoRepo) {
		t.Errorf("a folder inside another project took its remote: %v", err)
	}
}

func list(t *testing.T, options github.Options) error {
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	client, err := github.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return client.Retry(t.Context(), func() error {
		_, err := client.Releases(t.Context())
		return err
	})
}

func TestWaitsAsLongAsGitHubAsks(t *testing.T) {
	for fault, seconds := range map[githubtest.Fault]time.Duration{
		githubtest.SecondaryLimit: 90, githubtest.PrimaryLimit: 61, githubtest.ErrorBefore: 1, githubtest.Stall: 1,
	} {
		server := githubtest.Start()
		server.Inject = func(n int, _ githubtest.Request) githubtest.Fault {
			return map[int]githubtest.Fault{0: fault}[n]
		}
		var out bytes.Buffer
		options := server.Options("", &ui.Printer{W: &out})
		options.Second = time.Millisecond
		start, wait := time.Now(), seconds*time.Millisecond
		if err := list(t, options); err != nil || time.Since(start) < wait || !strings.HasSuffix(out.String(), "Trying again in "+wait.String()+"\n") {
			t.Errorf("%s: %v, %s", fault, err, &out)
		}
		server.Close()
	}
}

func TestALongRateLimitIsReportedAtOnce(t *testing.T) {
	server := githubtest.Start()
	defer server.Close()
	server.Inject = func(int, githubtest.Request) githubtest.Fault { return githubtest.LongLimit }
	err := list(t, server.Options("", &ui.Printer{W: io.Discard}))
	if err == nil || !strings.Contains(err.Error(), "gh auth login") || github.Denied(err) || len(server.Requests()) != 1 {
		t.Errorf("got %v", err)
	}
}

func TestEnterpriseHostWithAPortKeepsTheTokenThroughARename(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/api/v3/repos/acme/old/releases":
			http.Redirect(w, r, "/api/v3/repositories/1/releases", http.StatusMovedPermanently)
		case r.URL.Path == "/api/v3/repositories/1/releases" && r.Header.Get("Authorization") == "token fake":
			_, _ = io.WriteString(w, "[]")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	repo := github.Repo{Host: server.Listener.Addr().String(), Owner: "acme", Name: "old"}
	if err := list(t, github.Options{Repo: repo, Token: "fake", Transport: server.Client().Transport, UI: &ui.Printer{W: io.Discard}}); err != nil {
		t.Error(err)
	}
}
