package verify

import (
	"fmt"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/host/gfx"
	"model-paddle/magefiles/internal/sys/version"
)

// checkFit compares the audit with this host, and names everything about the wheel that cannot work here.
func (s *session) checkFit() bool {
	checks := []Check{s.fitVendor(), s.fitPython(), s.fitGlibc()}
	if id := s.audit.Identity; id != nil {
		checks = append(checks, fitROCm(id.ROCm, s.rocm.Version))
		for _, group := range id.Groups {
			for _, operator := range group.AtRisk {
				s.result.AtRisk = append(s.result.AtRisk, oneLine(operator))
			}
		}
	}
	// Under an override only HIP can say what the GPU passes for. It is asked later.
	if best, found := s.host.Best(); found && len(s.audit.Targets) > 0 && len(s.result.Overrides) == 0 && !s.host.Serves(s.audit.Targets) {
		s.recordGPU(best.Target)
		checks = append(checks, s.fitGPU(best.Target))
	}
	audited := passed("audit", "")
	if !s.audit.OK {
		audited.Status, audited.Detail = StatusWarning, strings.Join(s.audit.Problems, "; ")
	}
	return s.add(append(checks, audited)...)
}

// needs is the newest version of a library that the wheel takes from the host, or "".
func (s *session) needs(prefix string) string {
	for _, name := range slices.Backward(s.audit.Needed) {
		if strings.HasPrefix(name, prefix) {
			return name
		}
	}
	return ""
}

func (s *session) hipLibrary() string { return s.needs("libamdhip64.so") }

func (s *session) fitVendor() Check {
	const name = "GPU vendor"
	switch {
	case s.hipLibrary() != "":
	case s.needs("libgalaxyhip.so") != "":
		return failed(name, NotROCm, "this wheel is for Hygon DCUs, though it has the same name as ours: it needs "+s.needs("libgalaxyhip.so"), getWheel)
	// Paddle's CUDA wheels may link the runtime statically, and then only the name tells.
	case s.needs("libcuda") != "" || strings.HasSuffix(strings.ReplaceAll(s.audit.Name, "_", "-"), "paddlepaddle-gpu"):
		return failed(name, NotROCm, s.audit.Name+" is a CUDA wheel, for NVIDIA GPUs", getWheel)
	}
	return passed(name, "")
}

func (s *session) fitPython() Check {
	const name = "Python version"
	have, wanted := version.MajorMinor(s.result.PythonVersion), ""
	for _, tag := range s.audit.Tags {
		_, abi, _ := strings.Cut(tag, "-")
		minor, tied := strings.CutPrefix(abi, "cp3")
		if wanted = "3." + version.Numeric(minor); !tied || wanted == have {
			return passed(name, have)
		}
	}
	if wanted == "" {
		return passed(name, have)
	}
	fix := getWheel
	if s.Wheel != "" {
		fix = fmt.Sprintf("Run `PYTHON_BIN=python%s go tool mage verify`, or `go tool mage rebuild` for a wheel that fits.", wanted)
	}
	return failed(name, ImportFailed, fmt.Sprintf("the wheel is for Python %s, and this is Python %s", wanted, have), fix)
}

func (s *session) fitGlibc() Check {
	if s.host.Glibc != "" && version.Compare(s.audit.GLIBC, s.host.Glibc) > 0 {
		return failed("glibc", ImportFailed, fmt.Sprintf("the wheel needs glibc %s, and this host has %s", s.audit.GLIBC, s.host.Glibc), getWheel)
	}
	return passed("glibc", s.host.Glibc)
}

func fitROCm(built, have string) Check {
	const name = "ROCm version"
	if built != "" && have != "" && version.Major(built) != version.Major(have) {
		return failed(name, ImportFailed, fmt.Sprintf("the wheel was built for ROCm %s, and this host has ROCm %s", built, have),
			fmt.Sprintf("Set ROCM_PATH to a ROCm %d, or run `go tool mage rebuild`.", version.Major(built)))
	}
	return passed(name, have)
}

func (s *session) fitGPU(target string) Check {
	const name = "GPU target"
	if gfx.AnyCovers(s.audit.Targets, target) {
		return passed(name, target)
	}
	detail := fmt.Sprintf("the wheel holds code for %s, and the GPU is %s", strings.Join(s.audit.Targets, ", "), target)
	fix := "Run `" + gfx.Setting(gfx.ForROCm(target, s.rocm.Version)) + " go tool mage rebuild`."
	switch {
	case len(s.result.Overrides) > 0:
		detail += " under HSA_OVERRIDE_GFX_VERSION"
		fix = "Unset HSA_OVERRIDE_GFX_VERSION, then run `go tool mage verify`."
	case s.host.Serves(s.audit.Targets):
		fix = "Another GPU here fits. Unset HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, or name it there, then run `go tool mage verify`."
	}
	return failed(name, WrongGPUTarget, detail, fix)
}

// recordGPU notes the GPU that Paddle gets.
func (s *session) recordGPU(target string) {
	r := &s.result
	r.GPUTarget, r.WaveSize = gfx.Base(target), gfx.WaveSize(target)
	for _, device := range s.host.GPUs {
		if gfx.Base(device.Target) == r.GPUTarget && device.ComputeUnits >= r.ComputeUnits {
			r.GPUName, r.ComputeUnits = device.Name, device.ComputeUnits
		}
	}
}
