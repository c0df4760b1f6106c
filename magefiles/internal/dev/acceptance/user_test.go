// Package acceptance runs the targets as a user does, as processes, on the stand-in and real ROCm.
package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/run"
)

// user is a shell with an empty HOME.
type user struct {
	program []string
	dir     string
	env     run.Env
}

func newUser(t *testing.T, program ...string) user {
	t.Helper()
	// t.TempDir is named after the test, which may hold characters that a build refuses.
	home, err := os.MkdirTemp("", "user")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	env := run.Environ().Without(config.Keys()...).Without("XDG_CACHE_HOME", "XDG_CONFIG_HOME")
	// Keep the machine's own download caches and package settings, which the empty HOME would hide.
	for _, key := range []string{"GOCACHE", "GOPATH", "GOMODCACHE", "GOENV"} {
		env[key], _ = run.Command("go", "env", key).Output(t.Context())
	}
	return user{program, home, env.With(
		"HOME", home, "MODEL_PADDLE_CACHE", filepath.Join(home, "cache"), "ROCM_PATH", os.Getenv("ROCM_PATH"),
		"PIP_CACHE_DIR", filepath.Join(testenv.Fixture(t, ""), "pip-cache"), "PIP_FIND_LINKS", testenv.Fixture(t, "wheels"),
		"PADDLE_REPO", filepath.Join(home, "no-repository"), "GH_HOST", "127.0.0.1:1",
		"TOOLCHAIN", "host", "CONTAINER_IMAGE", "localhost/no-image",
		// A host with no GPU, whatever runs the tests.
		"GHW_CHROOT", testenv.Files(t, filepath.Join(home, "host"), map[string]string{"proc/meminfo": "MemTotal: 33554432 kB\n"}),
		"ROCR_VISIBLE_DEVICES", "-1",
	)}
}

func (u user) with(pairs ...string) user {
	u.env = u.env.With(pairs...)
	return u
}

// process is a target that has been started.
type process struct {
	*exec.Cmd
	log  string
	done chan struct{}
}

func (u user) start(t *testing.T, args ...string) process {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "output")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	p := process{exec.CommandContext(t.Context(), u.program[0], append(u.program[1:], args...)...), log.Name(), make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = u.dir, u.env.List(), log, log
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = p.Wait(); close(p.done) }()
	return p
}

// ends waits for the exit status, and for output that holds each of wanted.
func (p process) ends(t *testing.T, status int, wanted ...string) string {
	t.Helper()
	<-p.done
	out := testenv.Read(t, p.log)
	if got := p.ProcessState.ExitCode(); got != status {
		t.Fatalf("%v exited %d, want %d:\n%s", p.Args, got, status, out)
	}
	for _, text := range wanted {
		if !strings.Contains(out, text) {
			t.Errorf("%v did not say %q:\n%s", p.Args, text, out)
		}
	}
	return out
}

// reaches waits until the build runs a command that holds text.
func (p process) reaches(t *testing.T, root, text string) cache.Tree {
	t.Helper()
	for {
		trees, _ := filepath.Glob(filepath.Join(cache.Work(root), "*"))
		for _, tree := range trees {
			for _, child := range run.Owner(tree).Processes() {
				if strings.Contains(child.Command, text) {
					return cache.Tree(tree)
				}
			}
		}
		select {
		case <-p.done:
			t.Fatalf("%v ended before it ran %q:\n%s", p.Args, text, testenv.Read(t, p.log))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// objects maps each of Paddle's objects to the time that it was made.
func objects(tree cache.Tree) map[string]time.Time {
	made := map[string]time.Time{}
	_ = filepath.Walk(filepath.Join(tree.Build(), "paddle"), func(path string, info os.FileInfo, err error) error {
		if err == nil && strings.HasSuffix(path, ".o") {
			made[filepath.Base(path)] = info.ModTime()
		}
		return nil
	})
	return made
}

// recompiled names the objects that work makes again.
func recompiled(t *testing.T, tree cache.Tree, work func()) string {
	t.Helper()
	before := objects(tree)
	if len(before) == 0 {
		t.Fatal("there are no objects to compare")
	}
	work()
	var names []string
	for name, made := range objects(tree) {
		if !made.Equal(before[name]) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}
