package verify

import (
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
	"model-paddle/magefiles/internal/wheel"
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
// It returns the target of the GPU that Paddle will get, if that is known.
func checkLoader(ctx context.Context, audit wheel.Report, probe prober) (target string, checks []Check) {
	m, hip := probe.machine, hipLibrary(audit)
	ask := request{Stage: "loader", Libraries: []string{"libstdc++.so.6"}}
	var lazy []string
	if hip != "" {
		env := probe.env()
		for name, flag := range lazyLibraries() {
			if env[flag] == "" || !store.Exists(filepath.Join(env[flag], name)) {
				lazy = append(lazy, name)
			}
		}
		slices.Sort(lazy)
		ask.Libraries = slices.Concat(ask.Libraries, []string{hip}, lazy)
	}
	var found loaded
	if hip != "" || audit.GLIBCXX != "" {
		var finished bool
		if checks, finished = probe.run(ctx, ask, &found); !finished {
			return "", checks
		}
	}

	if audit.GLIBCXX != "" {
		checks = append(checks, fitLibstdcxx(audit.GLIBCXX, found.Libstdcxx))
	}
	if reason, missing := found.Missing[hip]; missing {
		checks = append(checks, missingHIP(hip, reason, m.rocm.Version))
	} else if hip != "" {
		checks = append(checks, fitLazy(lazy, found.Missing))
	}
	if found.GPUTarget != "" && len(audit.Targets) > 0 {
		checks = append(checks, fitGPU(audit.Targets, found.GPUTarget, m))
	}
	return cmp.Or(found.GPUTarget, m.onlyTarget()), checks
}

// onlyTarget is the target of the host's GPUs if they are all alike and undisguised, and otherwise "".
func (m machine) onlyTarget() string {
	gpus := m.host.GPUs
	differs := func(g host.GPU) bool { return g.Target != gpus[0].Target }
	if len(gpus) == 0 || len(m.overrides) > 0 || slices.ContainsFunc(gpus, differs) {
		return ""
	}
	return gpus[0].Target
}

func missingHIP(library, reason, rocmVersion string) Check {
	major := version.Major(strings.TrimPrefix(library, "libamdhip64.so"))
	have := "no ROCm"
	if rocmVersion != "" {
		have = "ROCm " + rocmVersion
	}
	return failed("HIP runtime", ImportFailed,
		fmt.Sprintf("the wheel is for ROCm %d, and this host has %s: %s", major, have, reason),
		fmt.Sprintf("Set ROCM_PATH to a ROCm %d, or run %s for what to install.", major, self.Command("detect")))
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
		check.Fix = fmt.Sprintf("The unversioned names come with ROCm's development packages. "+
			"Run %s for the install command.", self.Command("detect"))
	}
	return check
}

func fitLibstdcxx(needed, path string) Check {
	const name = "libstdc++"
	if path == "" {
		return failed(name, ImportFailed, "this Python cannot load libstdc++.so.6",
			"Install the distribution's libstdc++ package.")
	}
	offered := NewestGLIBCXX(path)
	if offered != "" && version.Compare(needed, offered) > 0 {
		return failed(name, ImportFailed,
			fmt.Sprintf("the wheel needs GLIBCXX_%s, and this Python loads %s, which ends at GLIBCXX_%s",
				needed, path, offered),
			"Use the system's Python: conda's brings an older libstdc++, even to a venv. Otherwise update libstdc++.")
	}
	return passed(name, "GLIBCXX_"+offered)
}

// NewestGLIBCXX is "" for a file that does not say; the import then decides.
func NewestGLIBCXX(path string) (newest string) {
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
