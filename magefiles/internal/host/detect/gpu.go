package detect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/gfx"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/sys/version"
)

const passDevices = "In a container, start it with --device /dev/kfd --device /dev/dri"

// gpu checks for a GPU that can be used. Nothing here is critical: a wheel builds without one.
func (in inspector) gpu() []Check {
	checks := append([]Check{in.gpuPresent()}, in.devices()...)
	best, found := in.host.Preferred()
	entry, _ := gfx.Lookup(best.Target)
	// WSL2 does not use Linux's driver.
	if found && entry.Kernel != "" && !in.host.WSL && in.host.Kernel != "" {
		check := pass("kernel", in.host.Kernel)
		if version.Compare(in.host.Kernel, entry.Kernel) < 0 {
			check = warn("kernel",
				fmt.Sprintf("%s; %s is reported to fault before %s", in.host.Kernel, best.Target, entry.Kernel),
				"If verify crashes or hangs, upgrade the kernel. "+entry.KernelAdvice)
		}
		checks = append(checks, check)
	}
	return checks
}

func (in inspector) gpuPresent() Check {
	const name = "GPU"
	h := in.host
	best, found := h.Preferred()
	switch {
	case found:
		detail := best.Target + ", from rocminfo"
		if h.GPUSource == "kfd" {
			detail = best.Target + ", from the kernel's KFD"
		}
		if visible := h.VisibleDevices(in.choice.Targets); visible != "" {
			detail += "; verify and env hide the others with HIP_VISIBLE_DEVICES=" + visible
		}
		if h.Denied > 0 {
			detail += fmt.Sprintf("; %d more not passed into this container", h.Denied)
		}
		return pass(name, detail)
	case h.Denied > 0:
		return warn(name, fmt.Sprintf("%d not passed into this container", h.Denied), passDevices)
	case h.WSL && in.install.Root != "" && in.install.LibraryFile("librocdxg.so*") == "":
		return warn(name, h.RocminfoError+", and this ROCm has no librocdxg.so",
			"Install librocdxg into "+in.install.Root+
				" (https://github.com/ROCm/librocdxg), and again after each ROCm upgrade")
	case h.WSL:
		return warn(name, "none found: "+h.RocminfoError,
			"WSL2 needs Windows 11, AMD's current Adrenalin driver and a GPU that librocdxg supports. "+
				"After a change, run `wsl --shutdown`")
	case len(h.Undriven) > 0:
		return warn(name, h.Undriven[0].Name+" is on the PCI bus, but the compute driver (KFD) does not list it",
			"Run `sudo modprobe amdgpu`, and read `sudo dmesg | grep -iE 'amdgpu|kfd'`. "+
				"A new GPU needs a recent kernel and firmware")
	}
	return warn(name, "no AMD GPU found ("+h.RocminfoError+")",
		"A wheel can be built here but not checked. Set AMDGPU_TARGETS to the GPU that will run it, and verify it there")
}

func (in inspector) devices() []Check {
	const name = "device files"
	var paths, problems, fixes []string
	for _, device := range in.host.Devices {
		paths = append(paths, device.Path)
		if device.Err == nil {
			continue
		}
		problems = append(problems, fmt.Sprintf("%s (%v)", device.Path, device.Err))
		if fix := in.deviceFix(device); !slices.Contains(fixes, fix) {
			fixes = append(fixes, fix)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if len(problems) == 0 {
		return []Check{pass(name, "opened "+ui.Some(paths))}
	}
	return []Check{warn(name, "cannot open "+ui.Some(problems), strings.Join(fixes, "\n"))}
}

func (in inspector) deviceFix(device host.Device) string {
	switch {
	case errors.Is(device.Err, syscall.EACCES) && device.Group != "root":
		return fmt.Sprintf("Run `sudo usermod -aG %s $USER`, and log in again. In a container, add --group-add %[1]s",
			cmp.Or(device.Group, "render"))
	case errors.Is(device.Err, syscall.EACCES):
		return "Only root may open it. Install the udev rule that gives it to the render group, " +
			"as AMD's amdgpu packages do"
	case in.host.WSL:
		return "Install AMD's Adrenalin driver in Windows, and run `wsl --update`. In a container, " +
			"start it with --device /dev/dxg"
	case errors.Is(device.Err, fs.ErrNotExist), errors.Is(device.Err, syscall.EPERM):
		return passDevices + ". Elsewhere, run `sudo modprobe amdgpu`"
	}
	return "The driver refused, whatever your groups. " +
		"Read `sudo dmesg | grep -iE 'amdgpu|kfd'` on the host: it may not support this GPU"
}

// targets checks AMDGPU_TARGETS against the host's GPU, this ROCm and the table.
func (in inspector) targets() []Check {
	place := cmp.Or(in.choice.Reason, in.settings.Where(targetsKey))
	where := targetsKey + ", set in " + place
	chosen := strings.Join(in.choice.Targets, ", ")
	match := pass(targetsKey, chosen)
	if in.unsupported != nil {
		match = fail(targetsKey, "not set, and there is no supported GPU to choose", in.unsupported.Error())
	} else if _, err := gfx.CommonWave(in.choice.Targets); err != nil {
		match = fail(targetsKey, where+", mixes wave sizes", err.Error())
	} else if gpu, uncovered := in.uncoveredGPU(); uncovered {
		match = warn(targetsKey,
			fmt.Sprintf("a wheel for %s (%s) will not run on this host's %s", chosen, place, gpu.Target),
			"To build for this host, put "+gfx.Setting(in.advisedTargets()...)+" in local.env")
		if err := gfx.CheckROCm(gpu.Target, in.rocmVersion()); err != nil {
			match.Fix = err.Error() +
				". Its wheel runs here only if a newer driver and firmware make the GPU report that target"
		}
	}
	checks := []Check{match}
	for _, target := range in.choice.Targets {
		name, tier := "target "+target, gfx.Builtin().Tier(target, in.install.Version)
		check := pass(name, "tier: "+tier.Words())
		if err := gfx.CheckROCm(target, in.install.Version); err != nil {
			check = fail(name, where+", names a target that this ROCm has dropped", err.Error())
		} else if tier == gfx.Unknown {
			check = warn(name, "not in model-paddle's table ("+place+")",
				"Check the spelling. If the test compile passes, a build may work: please send the result of "+
					self.Command("report"))
		} else if tier == gfx.NeedsPatches {
			check = warn(name, "tier: "+tier.Words(),
				"Try "+self.Command("rehearse")+" first. See docs/compatibility-matrix.md")
		}
		if entry, _ := gfx.Lookup(target); entry.AMDWheel {
			check.Detail += "; AMD's own wheel may suit better (docs/compatibility-matrix.md)"
		}
		checks = append(checks, check)
	}
	return checks
}
