package verify

import (
	"context"
	"debug/elf"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
)

// lazyLibraries are opened by these unversioned names when an operator first needs them, so neither ldd nor an
// import misses one. Paddle looks first in the folder that the library's flag names.
func lazyLibraries() map[string]string {
	const rocmDir = "FLAGS_rocm_dir"
	return map[string]string{
		"libamdhip64.so": rocmDir, "librocblas.so": rocmDir, "libhipblaslt.so": rocmDir, "libhiprand.so": rocmDir,
		"libhipfft.so": rocmDir, "librocsolver.so": rocmDir, "librocsparse.so": rocmDir,
		"libMIOpen.so": "FLAGS_miopen_dir", "librccl.so": "FLAGS_rccl_dir",
	}
}

// loaded is what the dynamic loader and HIP answered. See probe/loader.py.
type loaded struct {
	Missing   map[string]string `json:"missing"` // name to the loader's reason
	Libstdcxx string            `json:"libstdcxx"`
	GPUTarget string            `json:"gpu_target"`
}

// checkLoader opens what Paddle would, in the Python and the environment that Paddle will have.
func (s *session) checkLoader(ctx context.Context) bool {
	hip := s.hipLibrary()
	ask := request{Stage: "loader", Libraries: []string{"libstdc++.so.6"}}
	var lazy []string
	if hip != "" {
		env := s.env()
		for name, flag := range lazyLibraries() {
			if env[flag] == "" || !store.Exists(filepath.Join(env[flag], name)) {
				lazy = append(lazy, name)
			}
		}
		slices.Sort(lazy)
		ask.Libraries = slices.Concat(ask.Libraries, []string{hip}, lazy)
	}
	var found loaded
	if (hip != "" || s.audit.GLIBCXX != "") && !s.probe(ctx, ask, &found) {
		return false
	}

	var checks []Check
	if s.audit.GLIBCXX != "" {
		checks = append(checks, fitLibstdcxx(s.audit.GLIBCXX, found.Libstdcxx))
	}
	if reason, missing := found.Missing[hip]; missing {
		checks = append(checks, s.missingHIP(hip, reason))
	} else if hip != "" {
		checks = append(checks, fitLazy(lazy, found.Missing))
	}
	if found.GPUTarget != "" {
		s.recordGPU(found.GPUTarget)
		if len(s.audit.Targets) > 0 {
			checks = append(checks, s.fitGPU(found.GPUTarget))
		}
	} else if gpus := s.host.GPUs; len(gpus) > 0 && len(s.result.Overrides) == 0 &&
		!slices.ContainsFunc(gpus, func(g host.GPU) bool { return g.Target != gpus[0].Target }) {
		s.recordGPU(gpus[0].Target) // HIP did not say, but there is only one kind
	}
	return s.add(checks...)
}

func (s *session) missingHIP(library, reason string) Check {
	major := version.Major(strings.TrimPrefix(library, "libamdhip64.so"))
	have := "no ROCm"
	if s.rocm.Version != "" {
		have = "ROCm " + s.rocm.Version
	}
	return failed("HIP runtime", ImportFailed, fmt.Sprintf("the wheel is for ROCm %d, and this host has %s: %s", major, have, reason),
		fmt.Sprintf("Set ROCM_PATH to a ROCm %d, or run `go tool mage detect` for what to install.", major))
}

// fitLazy only warns, since most programs need few of them. The table fails if it needs one.
func fitLazy(names []string, missing map[string]string) Check {
	check := passed("ROCm libraries", "")
	var reasons []string
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		if slices.Contains(names, name) {
			reasons = append(reasons, name+" ("+strings.TrimPrefix(missing[name], name+": ")+")")
		}
	}
	if len(reasons) > 0 {
		check.Status, check.Detail = StatusWarning, "Paddle will not be able to load "+strings.Join(reasons, ", ")
		check.Fix = "The unversioned names come with ROCm's development packages. Run `go tool mage detect` for the install command."
	}
	return check
}

func fitLibstdcxx(needed, path string) Check {
	const name = "libstdc++"
	if path == "" {
		return failed(name, ImportFailed, "this Python cannot load libstdc++.so.6", "Install the distribution's libstdc++ package.")
	}
	offered := newestGLIBCXX(path)
	if offered != "" && version.Compare(needed, offered) > 0 {
		return failed(name, ImportFailed,
			fmt.Sprintf("the wheel needs GLIBCXX_%s, and this Python loads %s, which ends at GLIBCXX_%s", needed, path, offered),
			"Use the system's Python: conda's brings an older libstdc++, even to a venv. Otherwise update libstdc++.")
	}
	return passed(name, "GLIBCXX_"+offered)
}

// newestGLIBCXX is "" for a file that does not say; the import then decides.
func newestGLIBCXX(path string) (newest string) {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	defined, _ := file.DynamicVersions()
	for _, each := range defined {
		if number, is := strings.CutPrefix(each.Name, "GLIBCXX_3."); is && version.Compare("3."+number, newest) > 0 {
			newest = "3." + number
		}
	}
	return newest
}
