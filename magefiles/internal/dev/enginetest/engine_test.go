package enginetest

import (
	"crypto/rand"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"model-paddle/magefiles/internal/dev/bench"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/sys/store"
)

const absentImage = "localhost/model-paddle-absent"

func TestABaseThatLacksAPackageGetsOneLayerOnce(t *testing.T) {
	u := inContainer(t)
	base := "localhost/model-paddle-lacking:" + strings.ToLower(rand.Text())
	recipe := testenv.Files(t, t.TempDir(), map[string]string{"Dockerfile": "FROM " + u.image + "\nRUN dpkg --remove ccache\n"})
	u.podman(t, "build", "--pull-never", "--network=host", "--layers=false", "--tag", base, recipe)
	defer u.podman(t, "rmi", "--ignore", base)
	u = u.with("CONTAINER_IMAGE", base)

	u.start(t, "bench", "-only=container").ends(t, 1, "shell -c=true") // since the layer is a download
	u.start(t, "shell", "-c=ccache --version").ends(t, 0, "Adding ccache to the image", "ccache version")
	layered := strings.TrimSpace(u.start(t, "shell", "-c=printenv "+host.ImageVariable).ends(t, 0))
	defer u.podman(t, "rmi", "--force", layered)
	layers := func(image string) int {
		return len(strings.Fields(u.podman(t, "image", "inspect", "--format", "{{.RootFS.Layers}}", image)))
	}
	if got, want := layers(layered), layers(base)+1; got != want {
		t.Errorf("the image has %d layers, want %d", got, want)
	}

	// The engine keeps the layer, so a new cache finds it too.
	again := u.with("MODEL_PADDLE_CACHE", u.inHome("other-cache")).start(t, "shell", "-c=ccache --version")
	if again.ends(t, 0, "ccache version"); strings.Contains(again.output(t), "Adding") {
		t.Errorf("the layer was made again:\n%s", again.output(t))
	}
}

func TestEachFailureHasItsCauseAndFix(t *testing.T) {
	u := inContainer(t)
	testenv.Tool(t, "docker")
	closed := u.inHome("closed.sock")
	listener, err := net.Listen("unix", closed)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if err := os.Chmod(closed, 0); err != nil {
		t.Fatal(err)
	}
	docker := u.with("CONTAINER_ENGINE", "docker")
	for name, failure := range map[string]struct {
		user       user
		cause, fix string
	}{
		"a missing image":  {u.with("CONTAINER_IMAGE", absentImage), "has no image " + absentImage, "correct CONTAINER_IMAGE"},
		"no engine":        {u.with("PATH", t.TempDir()), "neither Podman nor Docker", "Install"},
		"not that engine":  {docker.with("PATH", t.TempDir()), "docker is not installed", "remove CONTAINER_ENGINE"},
		"a stopped engine": {docker, "is not running", "systemctl start docker"},
		"a closed-off one": {docker.with("DOCKER_HOST", "unix://"+closed), "not allowed", "usermod -aG docker"},
	} {
		t.Run(name, func(t *testing.T) {
			failure.user.start(t, "shell", "-c=true").ends(t, 1, failure.cause, failure.fix)
		})
	}
}

func TestDockersClientRunsTheShell(t *testing.T) {
	u := inContainer(t)
	testenv.Tool(t, "docker")
	socket := u.inHome("podman.sock")
	service := u.startProgram(t, "podman", "system", "service", "--time=120", "unix://"+socket)
	defer func() { _ = service.Process.Signal(syscall.SIGTERM); <-service.done }()
	service.waitsUntil(t, "it listened", func() bool { return store.Exists(socket) })
	defer u.hasNoContainer(t)

	u = u.with("CONTAINER_ENGINE", "docker", "DOCKER_HOST", "unix://"+socket, "GREETING", "hello")
	// Podman's service splits a path at a comma, however the client sends it.
	u.dir = testenv.Files(t, filepath.Join(u.dir, "my scans: é"), map[string]string{"in": "scan"})
	u.start(t, "shell", `-c=cp in out && hipcc --version && echo "$GREETING" && exit 3`).ends(t, 3, "HIP version", "hello")
	if testenv.Read(t, u.dir, "out") != "scan" {
		t.Error("the file did not come out")
	}
	ownsAllOf(t, u.dir)

	p := u.start(t, "shell", waiting)
	p.says(t, "started")
	if len(commandLinesWith("docker run", u.env["HOME"])) == 0 {
		t.Error("Docker's client did not start the container")
	}
	_ = p.Process.Signal(syscall.SIGTERM)
	p.ends(t, 130)
}

func TestBenchMeasuresOnlyAnImageThatIsThere(t *testing.T) {
	u := newUser(t)
	u.with("CONTAINER_IMAGE", absentImage).start(t, "bench", "-only=container").ends(t, 1, "downloads none", "Set CONTAINER_IMAGE")

	p := u.start(t, "bench", "-only=container", "-json")
	<-p.done // a busy machine may miss the limit
	var result bench.Result
	err := json.Unmarshal([]byte(testenv.Read(t, p.stdout)), &result)
	if err != nil || len(result.Errors) > 0 || len(result.Rows) != 1 || result.Rows[0].Limit != 3 {
		t.Errorf("%v:\n%s", err, p.output(t))
	}
}
