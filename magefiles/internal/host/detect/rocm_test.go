package detect

import (
	"path/filepath"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/dev/fakes/rocmtest"
	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/store"
)

func TestROCm10StopsOnlyTheRecipesOwnSource(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*config.Settings)
		stops  bool
	}{
		"the recipe's":       {func(*config.Settings) {}, true},
		"another tag":        {func(s *config.Settings) { s.PaddleTag = "v3.4.0" }, false},
		"another commit":     {func(s *config.Settings) { s.PaddleCommit, s.CommitChooses = "abcdef0", true }, false},
		"another repository": {func(s *config.Settings) { s.OtherRepo = true }, false},
	} {
		s := newSynthetic(t, rocmtest.AMD)
		s.settings.ROCmPath = filepath.Join(s.top, "opt/rocm")
		rocmtest.WritePackages(t, s.settings.ROCmPath, "10.0.0")
		c.change(&s.settings)
		r := s.report()
		_, text := noes(r)
		if (r.Err() != nil) != c.stops || KnownNotToCompile(s.settings, r.ROCm.Version) != c.stops ||
			!strings.Contains(text, "v3.3.1 is known not to compile") || !strings.Contains(text, "set TOOLCHAIN=container") {
			t.Errorf("%s: %s on ROCm %s:\n%s", name, r.Status, r.ROCm.Version, text)
		}
	}
	for _, version := range []string{"", "7.2.0", "7.14.1"} {
		if KnownNotToCompile(config.Settings{PaddleTag: "v3.3.1"}, version) {
			t.Errorf("ROCm %q is refused", version)
		}
	}
}

func TestWithNoROCmTheAdviceNamesTheReleaseAndTheContainer(t *testing.T) {
	for _, h := range []host.Host{
		{Distros: []string{"ubuntu"}}, {Distros: []string{"fedora"}}, {Distros: []string{"arch"}}, {}, {WSL: true},
	} {
		fix := inspector{host: h}.rocm(rocm.ErrNotFound)[0].Fix
		first, _, _ := strings.Cut(fix, "\n")
		if !strings.Contains(first, "ROCm 7.2") || strings.Contains(fix, "latest") || !strings.Contains(fix, "set TOOLCHAIN=container") {
			t.Errorf("%+v: %s", h, fix)
		}
	}
}

func TestHipblasCommonIsCheckedAndNamed(t *testing.T) {
	for _, c := range []struct{ distro, flavour, want string }{
		{"ubuntu", rocmtest.AMD, "hipblaslt-dev hipblas-common-dev"},
		{"arch", rocmtest.AMD, "hipblaslt hipblas-common"},
		{"debian", rocmtest.Debian, "libhipblaslt-dev libhipblas-common-dev"},
		{"fedora", rocmtest.Fedora, "hipblaslt-devel hipblas-common-devel"},
		{"ubuntu", rocmtest.TheRock, "amdrocm-blas-dev7.14 amdrocm-hipblas-common-dev7.14"},
		{"rhel", rocmtest.TheRock, "amdrocm-blas-devel7.14 amdrocm-hipblas-common-devel7.14"},
	} {
		s := newSynthetic(t, c.flavour)
		if c.flavour == rocmtest.TheRock {
			s.write("rocm/.info/version", "7.14.1")
		}
		s.write("etc/os-release", "ID="+c.distro)
		s.remove("rocm/include/hipblas-common")
		if r := s.report(); r.Status != Critical || !strings.HasSuffix(r.Install, " "+c.want) {
			t.Errorf("%s, %s: %s, %q", c.distro, c.flavour, r.Status, r.Install)
		}
	}
}

func TestTheRocksUnpackingIsAdvisedAndNeverStarted(t *testing.T) {
	s := newSynthetic(t, rocmtest.AMD)
	s.wsl("") // where the GPUs come from a rocminfo
	s.settings.ROCmPath = rocmtest.WritePip(t, filepath.Join(s.top, "venv"), "7.14.0")
	s.env = s.env.Prepend("PATH", s.top+"/venv/bin")
	t.Setenv("PATH", s.env["PATH"])
	if names, text := noes(s.report()); strings.Contains(names, "no second HIP") {
		t.Error(text)
	}
	testenv.Files(t, filepath.Dir(s.settings.ROCmPath), map[string]string{"rocm_sdk_devel/_devel.tar": ""})
	if err := s.report().Err(); err == nil || !strings.Contains(err.Error(), "not unpacked yet\n    Run `rocm-sdk init`") {
		t.Error(err)
	}
	if store.Exists(s.top + "/venv/bin/ran") {
		t.Error("one of TheRock's wrappers ran")
	}
}
