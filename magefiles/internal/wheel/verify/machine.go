package verify

import (
	"context"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/host/gfx"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/run"
)

// machine is the host that Paddle has to run on.
type machine struct {
	rocm      rocm.Install
	host      host.Host
	overrides map[string]string // each variable that disguises a GPU, with its value
}

func readMachine(ctx context.Context, settings config.Settings) (machine, error) {
	install, err := host.FindROCm(ctx, settings)
	// With no ROCm anywhere, the checks go on and name what the wheel then lacks.
	if err != nil && settings.ROCmPath != "" {
		return machine{}, err
	}
	m := machine{install, host.Read(ctx, settings.SysRoot, install), map[string]string{}}
	env := run.Environ()
	for _, key := range host.Overrides(env) {
		m.overrides[oneLine(key)] = oneLine(env[key])
	}
	return m, nil
}

// recordGPU notes the GPU that Paddle gets. An empty target changes nothing.
func (r *Result) recordGPU(target string, h host.Host) {
	if target == "" {
		return
	}
	r.GPUTarget, r.WaveSize = gfx.Base(target), gfx.WaveSize(target)
	for _, device := range h.GPUs {
		if gfx.Base(device.Target) == r.GPUTarget && device.ComputeUnits >= r.ComputeUnits {
			r.GPUName, r.ComputeUnits = device.Name, device.ComputeUnits
		}
	}
}
