package cmake

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/ui"
)

// watch samples the build's processes, until stop is called, for their memory and for slow steps.
// Through a pipe, Ninja names a step only once it has ended.
func (p *Project) watch(bar *ui.Bar) (stop func()) {
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(min(time.Second, p.SlowAfter/4))
		defer ticker.Stop()
		steps := map[int]*runningStep{}
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				steps = p.sample(bar, steps)
			}
		}
	})
	return func() { close(done); watcher.Wait() }
}

type runningStep struct {
	since time.Time
	due   time.Duration // the age at which it is next named
}

func (p *Project) sample(bar *ui.Bar, before map[int]*runningStep) map[int]*runningStep {
	processes := run.Owner(p.Tree).Processes()
	ninjas := map[int]bool{}
	var memory int64
	for _, process := range processes {
		memory += process.Memory
		ninjas[process.PID] = process.Name == "ninja"
	}
	p.PeakMemory = max(p.PeakMemory, memory)
	now := map[int]*runningStep{}
	for _, process := range processes {
		if !ninjas[process.Parent] {
			continue
		}
		step := before[process.PID]
		if step == nil {
			step = &runningStep{since: time.Now(), due: p.SlowAfter}
		}
		if age := time.Since(step.since); age >= step.due {
			bar.Note("still running after %s: %s", ui.Duration(age), stepName(process.Command))
			step.due *= 3
		}
		now[process.PID] = step
	}
	return now
}

// stepOutput finds what a command makes: a HIP object, a third party's step, or a compiler's output.
var stepOutput = regexp.MustCompile(`(?:generated_file:STRING=|-stamp/| -o )(\S+)`)

func stepName(command string) string {
	if match := stepOutput.FindStringSubmatch(command); match != nil {
		return shortName(match[1])
	}
	command = strings.TrimPrefix(command, "/bin/sh -c ")
	if _, rest, found := strings.Cut(command, " && "); found && strings.HasPrefix(command, "cd ") {
		command = rest
	}
	words := strings.Fields(command)
	for i, word := range words {
		words[i] = path.Base(word)
	}
	return fmt.Sprintf("%.70s", strings.Join(words, " "))
}

// shortName is a file's name without the marks that CMake adds.
func shortName(output string) string {
	name := path.Base(output)
	if _, source, found := strings.Cut(name, "_generated_"); found {
		name = source
	}
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, ".o"), ".cmake"), "-Release")
}
