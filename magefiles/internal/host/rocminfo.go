package host

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/redact"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/version"
)

// rocminfoTimeout leaves time to kill a rocminfo that ignores SIGTERM, and still answer in 5 seconds.
const rocminfoTimeout = 2500 * time.Millisecond

// Overrides lists the variables in env that make a GPU pose as another. A suffix limits one to a single node.
func Overrides(env run.Env) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(env)), func(key string) bool {
		return !strings.HasPrefix(key, "HSA_OVERRIDE_GFX_VERSION") || env[key] == ""
	})
}

// askRocminfo is the only way to learn the target on WSL2. Without GPUs, it returns the reason.
func (h Host) askRocminfo(ctx context.Context, install rocm.Install) ([]GPU, string) {
	env := h.RuntimeEnv(run.Environ(), install, nil)
	env = env.Without(slices.Concat(Overrides(env), Masks())...)
	program, err := env.LookPath(cmp.Or(install.Rocminfo, "rocminfo"))
	if err != nil {
		return nil, "rocminfo is not installed"
	}
	if install.Rocminfo == "" && store.Exists(filepath.Join(filepath.Dir(program), "rocm-sdk")) {
		return nil, "rocminfo was not asked, since TheRock's wrapper would unpack its packages first"
	}
	cmd := run.Cmd{Name: program, Env: env, Timeout: rocminfoTimeout}
	// On WSL2 it can hang on its way out, with the answer still in its buffer.
	if stdbuf, err := env.LookPath("stdbuf"); err == nil && h.WSL {
		cmd.Name, cmd.Args = stdbuf, []string{"-oL", program}
	}
	out, err := cmd.Output(ctx)
	if gpus := parseRocminfo(out); len(gpus) > 0 {
		return gpus, ""
	}
	if err == nil {
		return nil, "rocminfo lists no GPU"
	}
	lines := strings.Split(strings.TrimSpace(redact.Printable(out)), "\n")
	return nil, strings.TrimSuffix(strings.Replace(err.Error(), "stdbuf:", "rocminfo:", 1)+": "+lines[len(lines)-1], ": ")
}

var deviceName = regexp.MustCompile(`^gfx[0-9a-f]{3,4}$`)

// parseRocminfo reads whole or partial output. Only a GPU agent has a bare target as its Name.
func parseRocminfo(text string) []GPU {
	var gpus []GPU
	inGPU := false
	for line := range strings.Lines(redact.Printable(text)) {
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "Name" {
			inGPU = deviceName.MatchString(value)
			if inGPU {
				// Until a BDFID says otherwise, each agent is a card of its own.
				gpus = append(gpus, GPU{Target: value, address: 1<<32 + uint64(len(gpus))})
			}
		}
		if !inGPU {
			continue
		}
		gpu := &gpus[len(gpus)-1]
		number, _ := strconv.Atoi(version.Numeric(value))
		switch key {
		case "Marketing Name":
			gpu.Name = value
		case "Compute Unit":
			gpu.ComputeUnits = number
		case "Memory Properties":
			gpu.Integrated = strings.Contains(value, "APU")
		case "BDFID":
			gpu.address = uint64(number) >> 3
		}
	}
	return gpus
}
