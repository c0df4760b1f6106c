package launcher

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"model-paddle/magefiles/internal/dev/distccd"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host/rocm"
)

type worker struct {
	host string
	stop func()
}

func startWorker(t *testing.T, compiler string) worker {
	t.Helper()
	testenv.LabTool(t, "distccd")
	host, stop, err := distccd.Start(t.Context(), compiler, 3)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return worker{host, stop}
}

func (w *tree) useHosts(hosts ...string) string {
	w.DistccHosts = strings.Join(hosts, " ")
	w.install()
	return strings.Join(w.Setup.Notes, "\n")
}

// workerCompiler is a compiler that the daemon's unprivileged user can run, and a way to give it more options.
func workerCompiler(t *testing.T, install rocm.Install) (path string, add func(options string)) {
	dir, remove, err := distccd.PublicDir()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(remove)
	name := filepath.Base(install.CXX)
	add = func(options string) {
		script := "#!/bin/sh\nexec " + install.CXX + " \"$@\" " + options + "\n"
		testenv.Files(t, dir, map[string]string{name: script, "clang++": script})
	}
	add("")
	return filepath.Join(dir, name), add
}

func TestAWorkerMakesTheSameObjectsAndItsDeathCostsNothing(t *testing.T) {
	local, w := newTree(t, ""), newTree(t, t.TempDir())
	remote := startWorker(t, w.ROCm.CXX)
	if notes := w.useHosts(remote.host); w.Setup.Jobs != 2+3 {
		t.Fatalf("%d jobs: %s", w.Setup.Jobs, notes)
	}
	for _, source := range []string{"kernel.cu", "host.cc"} {
		if w.compile(fromWorker, source) != local.compile(fromCompiler, source) {
			t.Errorf("%s: the objects differ", source)
		}
		w.compile(fromCache, source)
		w.dependsOn(source, "scale.h")
	}
	w.dependsOn("kernel.cu", "device.h")

	w.useHosts("localhost", remote.host)
	w.compile(fromCompiler, "host.cc", "-O1")

	w.useHosts(remote.host)
	remote.stop()
	w.compile(fromCompiler, "kernel.cu", "-O1")
	if notes := w.useHosts(remote.host); w.Setup.Jobs != 2 || !strings.Contains(notes, "leaving out the distcc worker "+remote.host) {
		t.Errorf("%d jobs: %s", w.Setup.Jobs, notes)
	}
}

func TestAWorkerWithAnotherCompilerIsNotUsed(t *testing.T) {
	w := newTree(t, "")
	compiler, add := workerCompiler(t, w.ROCm)
	other := startWorker(t, compiler)
	w.useHosts(other.host)
	w.compile(fromWorker, "host.cc")
	add("-fno-ident")
	w.compile(fromCompiler, "host.cc")

	add("-O0")
	good := startWorker(t, w.ROCm.CXX)
	notes := w.useHosts(other.host, good.host)
	if !strings.Contains(notes, other.host+": its compiler or device library is not ours") ||
		strings.Join(w.Setup.config.Distcc.Hosts, " ") != good.host {
		t.Errorf("notes: %s", notes)
	}
}

func TestFallbacksKeepToThisMachinesJobs(t *testing.T) {
	busy := filepath.Join(t.TempDir(), "busy")
	w := newTree(t, "", func(o *Options) { o.Jobs = 1 },
		wrapCompiler(t, `case "$*" in *" -c "*.cc) mkdir `+busy+` || exit 1; sleep 0.2; rmdir `+busy+` ;; esac`))
	install, _ := rocm.Find(t.Context(), "", "")
	remote := startWorker(t, install.CXX)
	w.useHosts(remote.host)
	remote.stop()
	var jobs sync.WaitGroup
	for i := range w.Setup.Jobs {
		source := fmt.Sprintf("host%d.cc", i)
		w.write(map[string]string{source: sources["host.cc"]})
		jobs.Go(func() { _, _ = w.try(source) })
	}
	jobs.Wait()
	if got, want := w.Setup.Stats(), (Stats{Misses: 4}); got != want {
		t.Errorf("stats %+v, want %+v", got, want)
	}
}

func TestAMistypedHostListIsNamed(t *testing.T) {
	testenv.LabTool(t, "distcc")
	w := newTree(t, "")
	if notes := w.useHosts("127.0.0.1:port"); !strings.Contains(notes, "Correct DISTCC_HOSTS") || w.Setup.Jobs != 2 {
		t.Errorf("notes: %s", notes)
	}
}
