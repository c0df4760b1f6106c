package host

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
)

// stopsRuntime matches the GPUs before Vega. With one of them in sight, ROCm's runtime finds no GPU at all.
var stopsRuntime = regexp.MustCompile(`^gfx[678]..$`)

// DeviceFiles lists what a container needs of /dev to use this host's GPUs.
func (h Host) DeviceFiles() []string {
	var paths []string
	for _, device := range h.Devices {
		isHarmful := slices.ContainsFunc(h.GPUs, func(gpu GPU) bool {
			return gpu.renderNode == device.Path && stopsRuntime.MatchString(gpu.Target)
		})
		if !isHarmful && !errors.Is(device.Err, fs.ErrNotExist) {
			paths = append(paths, device.Path)
		}
	}
	return paths
}
