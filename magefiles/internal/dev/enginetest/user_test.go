// Package enginetest runs the tarball as a user with no privilege does, on a real rootless Podman.
// `mage test` starts it through .ci/engine, outside the Debian root.
package enginetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/run"
)

// user is a shell with an empty HOME, and the tarball unpacked somewhere else.
type user struct {
	tool, dir, image string
	env              run.Env
}

func newUser(t *testing.T) user {
	t.Helper()
	image, tarball := testenv.Engine(t)
	// t.TempDir is named after the test, and too long for a socket's path.
	top, err := os.MkdirTemp("", "engine")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(top) })
	testenv.Files(t, top, map[string]string{
		"home/.keep": "", "un packé/.keep": "", "project/.keep": "", "host/proc/meminfo": "MemTotal: 33554432 kB\n",
	})
	if err := run.Command("tar", "-C", filepath.Join(top, "un packé"), "-xf", tarball).Run(t.Context()); err != nil {
		t.Fatal(err)
	}

	env := run.Environ().Without(config.Keys()...).Without(
		"XDG_CACHE_HOME", "CCACHE_DIR", "VIRTUAL_ENV", "NO_COLOR", "CI", "DOCKER_CONTEXT", "DOCKER_CONFIG")
	// Keep Podman's images and settings, and pip's downloads, which the empty HOME would hide.
	for key, inHome := range map[string]string{
		"XDG_DATA_HOME": ".local/share", "XDG_CONFIG_HOME": ".config", "PIP_CACHE_DIR": ".cache/pip",
	} {
		if env[key] == "" {
			env[key] = filepath.Join(env["HOME"], inHome)
		}
		if err := os.MkdirAll(env[key], 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return user{
		tool: filepath.Join(top, "un packé", "model-paddle", "model-paddle"), dir: filepath.Join(top, "project"), image: image,
		env: env.With(
			"HOME", filepath.Join(top, "home"), "CONTAINER_IMAGE", image, "PIP_FIND_LINKS", testenv.Fixture(t, "wheels"),
			// Nothing serves these.
			"PADDLE_REPO", filepath.Join(top, "home", "no-repository"), "GH_HOST", "127.0.0.1:1",
			"DOCKER_HOST", "unix://"+filepath.Join(top, "stopped.sock"),
			// A host with no GPU, whatever runs the tests.
			"GHW_CHROOT", filepath.Join(top, "host"), "ROCR_VISIBLE_DEVICES", "-1",
		),
	}
}

func (u user) with(pairs ...string) user {
	u.env = u.env.With(pairs...)
	return u
}

func (u user) inHome(path string) string { return filepath.Join(u.env["HOME"], path) }

func (u user) podman(t *testing.T, args ...string) string {
	t.Helper()
	out, err := run.Cmd{Name: "podman", Args: args, Env: u.env, KeepHelpers: true}.Output(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// containers names this user's containers, running or not. The account may have others.
func (u user) containers(t *testing.T) []string {
	t.Helper()
	var names []string
	for line := range strings.Lines(u.podman(t, "ps", "--all", "--format", "{{.Names}} {{.Mounts}}")) {
		if strings.Contains(line, u.env["HOME"]) {
			names = append(names, strings.Fields(line)[0])
		}
	}
	return names
}

func (u user) hasNoContainer(t *testing.T) {
	t.Helper()
	if left := u.containers(t); len(left) > 0 {
		t.Errorf("these containers are left: %v", left)
		u.podman(t, append([]string{"rm", "--force", "--time=0"}, left...)...)
	}
}

// process is a program that has been started. Its output goes to files, which a child that outlives it cannot block.
type process struct {
	*exec.Cmd
	stdout, stderr string
	keyboard       *os.File
	done           chan struct{}
}

// start runs a target.
func (u user) start(t *testing.T, args ...string) process {
	t.Helper()
	return u.startProgram(t, u.tool, args...)
}

// startAtTerminal runs a target on a pseudo-terminal. The arguments are a line of shell.
func (u user) startAtTerminal(t *testing.T, args string) process {
	t.Helper()
	return u.with("TERM", "xterm", "SHELL", "/bin/sh", "TOOL", u.tool).startProgram(t, testenv.Tool(t, "script"),
		"--quiet", "--return", "--command", `exec "$TOOL" `+args, os.DevNull)
}

func (u user) startProgram(t *testing.T, name string, args ...string) process {
	t.Helper()
	logs := t.TempDir()
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(logs, name))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	stdin, keyboard, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	t.Cleanup(func() { _ = keyboard.Close() })
	stdout, stderr := create("stdout"), create("stderr")
	p := process{exec.CommandContext(t.Context(), name, args...), stdout.Name(), stderr.Name(), keyboard, make(chan struct{})}
	p.Dir, p.Env, p.Stdin, p.Stdout, p.Stderr = u.dir, u.env.List(), stdin, stdout, stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = p.Wait(); close(p.done) }()
	return p
}

func (p process) output(t *testing.T) string {
	t.Helper()
	return testenv.Read(t, p.stdout) + testenv.Read(t, p.stderr)
}

func (p process) types(t *testing.T, text string) {
	t.Helper()
	if _, err := p.keyboard.WriteString(text); err != nil {
		t.Fatal(err)
	}
}

// ends waits for the exit status, and for output that holds each of wanted. It returns stdout alone.
func (p process) ends(t *testing.T, status int, wanted ...string) string {
	t.Helper()
	<-p.done
	out := p.output(t)
	if got := p.ProcessState.ExitCode(); got != status {
		t.Fatalf("%v exited %d, want %d:\n%s", p.Args, got, status, out)
	}
	for _, text := range wanted {
		if !strings.Contains(out, text) {
			t.Errorf("%v did not say %q:\n%s", p.Args, text, out)
		}
	}
	return testenv.Read(t, p.stdout)
}

// says waits until the output holds text.
func (p process) says(t *testing.T, text string) {
	t.Helper()
	p.waitsUntil(t, "it said "+text, func() bool { return strings.Contains(p.output(t), text) })
}

func (p process) waitsUntil(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for !happened() {
		select {
		case <-p.done:
			t.Fatalf("%v ended before %s:\n%s", p.Args, what, p.output(t))
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// commandLinesWith lists the machine's processes whose arguments hold every one of texts.
func commandLinesWith(texts ...string) []string {
	var found []string
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		line, matches := strings.ReplaceAll(string(data), "\x00", " "), true
		for _, text := range texts {
			matches = matches && strings.Contains(line, text)
		}
		if matches {
			found = append(found, line)
		}
	}
	return found
}
