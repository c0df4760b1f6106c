package wheelhouse

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/dev/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build stores a wheel with this content, as `build` does.
func build(t *testing.T, root, content string) Entry {
	t.Helper()
	entry := Entry{Dir: filepath.Join(cache.Wheelhouse(root), "key"), File: "p.whl"}
	must(t, cache.Claim(entry.Dir))
	must(t, entry.Receive(filepath.Join(testenv.Files(t, root, map[string]string{"staged": content}), "staged")))
	must(t, entry.Save())
	must(t, entry.MarkLast())
	return entry
}

// run is a verify, as far as the record looks at it.
type run struct {
	state, gpu, rocm string
	computed         int
}

var (
	pass      = run{"paddle_rocm_bind_succeeded", "gfx1151", "7.2.0", 9}
	quick     = run{pass.state, "gfx1151", "7.2.0", 1}
	wrong     = run{WrongResults, "gfx1151", "7.2.0", 1}
	crash     = run{"probe_crashed", "gfx1151", "7.2.0", 5}
	outage    = run{"import_failed", "gfx1151", "7.2.0", 0}
	otherROCm = run{pass.state, "gfx1151", "7.2.1", 9}
)

func (r run) document(sha256 string, second int) []byte {
	checks := strings.Repeat(`{"op": "sum", "status": "passed"},`, r.computed) + `{"op": "max", "status": "crashed"}`
	return fmt.Appendf(nil, `{"state": %q, "wheel_sha256": %q, "gpu_target": %q, "rocm_version": %q,
		"checked_at": "2026-01-01T00:00:%02dZ", "checks": [%s]}`, r.state, sha256, r.gpu, r.rocm, second, checks)
}

func TestWhichVerdictStands(t *testing.T) {
	for name, c := range map[string]struct {
		runs           []run
		stands, places int
	}{
		"wrong results outlast an outage and a pass": {[]run{wrong, outage, pass}, 0, 1},
		"and a pass on another ROCm":                 {[]run{wrong, otherROCm}, 0, 2},
		"wrong results replace a pass":               {[]run{pass, wrong}, 1, 1},
		"a pass outlasts an outage and a quick run":  {[]run{pass, outage, quick}, 0, 1},
		"a quick run outlasts an outage":             {[]run{outage, quick, outage}, 1, 1},
		"a crash in the table replaces a pass":       {[]run{pass, crash}, 1, 1},
		"a pass replaces a crash":                    {[]run{crash, pass}, 1, 1},
	} {
		root := t.TempDir()
		entry := build(t, root, "wheel")
		for i, r := range c.runs {
			path, err := Record(root, r.document(entry.SHA256, i), nil)
			if must(t, err); testenv.Read(t, path) != string(r.document(entry.SHA256, i)) {
				t.Errorf("%s: %s is not run %d", name, path, i)
			}
		}
		want := string(c.runs[c.stands].document(entry.SHA256, c.stands))
		got, err := Verdicts(root, entry.SHA256)
		if err != nil || len(got) != c.places || string(got[0].Data) != want || testenv.Read(t, entry.Verdict()) != want {
			t.Errorf("%s: got %v, %v", name, len(got), err)
		}
	}
}

func TestVerdictsFromBeforeTheRecordAreNeverLost(t *testing.T) {
	for name, lose := range map[string]func(root string){
		"another wheel": func(root string) { build(t, root, "another") },
		"a later verify": func(root string) {
			_, err := Record(root, outage.document("", 9), nil)
			must(t, err)
		},
		"clean": func(root string) {
			must(t, ImportVerdicts(root))
			must(t, os.RemoveAll(cache.Wheelhouse(root)))
			must(t, os.RemoveAll(cache.Verify(root)))
		},
	} {
		root := t.TempDir()
		entry, installed := build(t, root, "wheel"), strings.Repeat("ab", 32)
		must(t, cache.Claim(cache.Verify(root)))
		must(t, os.WriteFile(entry.Verdict(), wrong.document(entry.SHA256, 0), 0o644))
		must(t, os.WriteFile(LatestOutput(root), wrong.document(installed, 1), 0o644))
		lose(root)
		for _, sha256 := range []string{entry.SHA256, installed} {
			if got, err := Verdicts(root, sha256); err != nil || len(got) != 1 || !got[0].Condemns() {
				t.Errorf("%s: got %d, %v", name, len(got), err)
			}
		}
		if _, err := Latest(root); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := os.Stat(build(t, root, "another").Verdict()); err == nil {
			t.Errorf("%s: another wheel got the verdict", name)
		}
		if !strings.Contains(testenv.Read(t, build(t, root, "wheel").Verdict()), WrongResults) {
			t.Errorf("%s: the same wheel, built again, lost its verdict", name)
		}
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	root := t.TempDir()
	entry := build(t, root, "wheel")
	runs := []run{pass, wrong, outage, otherROCm, {pass.state, "gfx1100", "7.2.0", 9}}
	var group sync.WaitGroup
	for i, r := range runs {
		group.Go(func() {
			if _, err := Record(root, r.document(entry.SHA256, i), nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	got, err := Verdicts(root, entry.SHA256)
	if err != nil || len(got) != 3 || !strings.Contains(testenv.Read(t, entry.Verdict()), WrongResults) {
		t.Errorf("got %d, %v", len(got), err)
	}
}

func TestDamagedRecordsAreMendedByABuild(t *testing.T) {
	for _, file := range []string{"key/build.json", "last.json"} {
		for _, content := range []string{"", "null", "{}", `{"wheel": ".", "folder": "..", "wheel_sha256": "a"}`} {
			root := t.TempDir()
			build(t, root, "wheel")
			testenv.Files(t, cache.Wheelhouse(root), map[string]string{file: content})
			if _, err := Last(root); err == nil || !strings.Contains(err.Error(), "is damaged. Run `go tool mage build`") {
				t.Errorf("%q in %s: got %v", content, file, err)
			}
			build(t, root, "another")
			entry, err := Last(root)
			must(t, err)
			must(t, entry.CheckWheel())
		}
	}
}

func FuzzRecordPath(f *testing.F) {
	f.Add("gfx1151", "7.2.0")
	f.Add("../../x", "/\x00")
	f.Fuzz(func(t *testing.T, gpu, rocm string) {
		if name := (Verdict{GPU: gpu, ROCm: rocm}).fileName(); !isName(name) || len(name) > 255 {
			t.Errorf("got %q", name)
		}
	})
}
