package verify

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"time"

	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

//go:embed probe/*.py
var probeSource embed.FS

// request is what the probe reads on its standard input. See probe/protocol.py.
type request struct {
	Stage     string   `json:"stage"`
	Device    string   `json:"device,omitempty"`
	Libraries []string `json:"libraries,omitempty"`
	Done      int      `json:"done,omitempty"`      // cases of the table that earlier processes dealt with
	Broken    []string `json:"broken,omitempty"`    // operators that are not to be tried again
	BF16      bool     `json:"bf16,omitempty"`      // the wheel claims BF16, so it may not be absent
	Precision string   `json:"precision,omitempty"` // of the attention stage: FP16 or BF16
	DetModel  string   `json:"det_model,omitempty"`
	RecModel  string   `json:"rec_model,omitempty"`
	Downloads string   `json:"downloads,omitempty"`
}

// errSilent cancels a probe that has overrun its step.
var errSilent = errors.New("silent")

// probe runs one stage in a child, adds its checks to the result and decodes what it learnt into facts.
// It reports whether the stage ran to its end. If not, the last check is that of the step that ended it.
func (s *session) probe(ctx context.Context, ask request, facts any) bool {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	events := &listener{facts: facts, idle: step{Check: Check{Name: "the probe's " + ask.Stage + " stage"}, Patience: 3}}
	events.step = events.idle
	watchdog := time.AfterFunc(s.limit(events.step), func() { cancel(errSilent) })
	defer watchdog.Stop()
	events.onStep = func(next step) { watchdog.Reset(s.limit(next)) }

	input, _ := store.Marshal(ask) // plain data
	output := io.MultiWriter(s.log, events)
	// Paddle imports stray files from the current folder, so that is one of our own. -E ignores PYTHONPATH.
	err := run.Cmd{
		Name: s.python, Args: []string{"-E", "-X", "faulthandler", "-m", "probe"}, Dir: s.scratch, Env: s.env(),
		Stdin: bytes.NewReader(input), Stdout: output, Stderr: output,
	}.Run(watched)
	s.add(events.checks...)
	if events.finished {
		return true
	}

	last := events.step.Check
	last.Status = StatusCrashed
	switch {
	case events.exception != "":
		last.Detail = events.exception
		last = last.diagnosed(events.printed())
	case errors.Is(context.Cause(watched), errSilent):
		last.Status, last.Means = StatusTimedOut, TimedOut
		last.Detail = fmt.Sprintf("no answer within %s", s.limit(events.step))
		last.Fix = fmt.Sprintf("If this host is only slow, run `go tool mage verify -timeout=%s`.", 3*s.Timeout)
	default:
		last.Means = Crashed
		last.Detail = "the process ended early: " + cmp.Or(err, errors.New("exit status 0")).Error()
		last = last.diagnosed(events.printed())
	}
	s.add(last)
	return false
}

func (s *session) limit(of step) time.Duration { return s.Timeout * time.Duration(max(of.Patience, 1)) }
