package detect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/fatih/color"

	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/ui"
)

// Print shows the host, a Y or N for each check, and last the settings to use.
func (r Report) Print(out *ui.Printer) {
	if r.Toolchain.Reason != "" {
		out.Info("Uses    %s: %s", r.Toolchain.Words(), r.Toolchain.Reason)
	}
	out.Info("System  %s", r.System())
	for _, line := range r.GPULines() {
		out.Info("GPU     %s", line)
	}
	out.Info("ROCm    %s", r.ROCmLine())
	if r.Chose != "" {
		out.Info("Chose   %s", r.Chose)
	}
	out.Info("")
	for _, check := range r.Checks {
		mark := out.Paint(color.FgGreen, "Y")
		if check.Critical {
			mark = out.Paint(color.FgRed, "N")
		} else if !check.OK {
			mark = out.Paint(color.FgYellow, "N")
		}
		out.Info("  %s  %s", mark, strings.TrimSpace(fmt.Sprintf("%-24s %s", check.Name, check.Detail)))
		fix := strings.TrimLeft(indent(check.Fix, 17), " ") // later lines start below the first
		if check.Critical {
			out.Info("       must fix: %s", fix)
		} else if !check.OK {
			out.Info("       warning:  %s", fix)
		}
	}
	out.Info("")
	if r.installsSeveral() {
		out.Info("To install all that is missing:\n  %s\n", r.Install)
	}
	switch r.Status {
	case Ready:
		out.OK("this host is ready for %s.", self.Command("rebuild"))
	case Warnings:
		out.Warn("this host can build. Read the warnings, then run %s.", self.Command("rebuild"))
	case Critical:
		out.Error("this host cannot build yet. Do each \"must fix\", then run %s again.", self.Command("detect"))
	}
	out.Info("Settings for this host, to put in local.env:")
	for _, key := range slices.Sorted(maps.Keys(r.Recommended)) {
		if key != jobsKey {
			out.Info("  %s", assignment(key, r.Recommended[key]))
		}
	}
	out.Info("  %s", assignment(jobsKey, r.Recommended[jobsKey]))
}

// System names the distribution, and WSL2 if it runs there.
func (r Report) System() string {
	if r.Host.WSL {
		return r.Host.System + " on WSL2"
	}
	return r.Host.System
}

// GPULines describes each kind of GPU once, however many cards and partitions there are of it.
func (r Report) GPULines() []string {
	var lines []string
	for i, first := range r.GPUs {
		alike := func(g GPU) bool { return g.Target == first.Target && g.Name == first.Name }
		if slices.ContainsFunc(r.GPUs[:i], alike) {
			continue
		}
		devices, cards := 0, map[int]bool{}
		for _, gpu := range r.GPUs {
			if alike(gpu) {
				devices++
				cards[gpu.Card] = true
			}
		}
		line := first.Target + ", " + first.Name
		if first.Integrated {
			line += ", integrated"
		}
		if len(cards) > 1 {
			line += fmt.Sprintf(", %d cards", len(cards))
		}
		if devices > len(cards) {
			line += fmt.Sprintf(", %d partitions", devices)
		}
		lines = append(lines, line+" (tier: "+first.Tier.Words()+")")
	}
	if len(lines) == 0 {
		return []string{"none"}
	}
	return lines
}

// ROCmLine gives ROCm's version, place and layout.
func (r Report) ROCmLine() string {
	if r.ROCm.Root == "" {
		return "none"
	}
	line := r.ROCm.Version
	if r.ROCm.HIPVersion != "" {
		line += " (HIP " + r.ROCm.HIPVersion + ")"
	}
	line += " in " + r.ROCm.Root
	switch r.ROCm.Layout {
	case rocm.TheRock:
		return line + ", TheRock's layout, untested with real Paddle"
	case rocm.Distribution:
		return line + ", a distribution's layout, untested with real Paddle"
	}
	return line + ", AMD's layout"
}

// assignment is a line for a shell or for local.env.
func assignment(key, value string) string { return key + "=" + shellescape.Quote(value) }
