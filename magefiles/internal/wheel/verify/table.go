package verify

import (
	"context"
	"slices"

	"model-paddle/magefiles/internal/wheel"
)

// hangsAllowed ends the table early: a GPU that hangs this often will hang on all the rest too, for hours.
const hangsAllowed = 3

// runTable runs the numeric table in as few processes as it can, since an import takes seconds. When an operator
// ends one, the next goes on from the following case, and leaves out that operator's other shapes.
func (s *session) runTable(ctx context.Context) {
	ask := request{Stage: "table", Device: s.result.Device, BF16: claimsBF16(s.audit.Identity)}
	first := len(s.result.Checks)
	for hangs := 0; ctx.Err() == nil; {
		if s.probe(ctx, ask, nil) {
			s.result.FullTable = !slices.ContainsFunc(s.result.Checks[first:], func(c Check) bool { return c.Status == StatusNotRun })
			return
		}
		last := s.result.Checks[len(s.result.Checks)-1]
		if last.Status == StatusTimedOut {
			hangs++
		}
		// With no operator to blame, another process would end the same way.
		if last.Op == "" || slices.Contains(ask.Broken, last.Op) || hangs == hangsAllowed {
			s.add(Check{Name: "the rest of the table", Status: StatusNotRun, Detail: "given up after " + last.Name})
			return
		}
		s.UI.Info("%s did not finish. Going on in a new process.", last.Name)
		ask.Done, ask.Broken = len(s.result.Checks)-first, append(ask.Broken, last.Op)
	}
}

// claimsBF16 says that the wheel was built with the opt-in BF16 kernels, so that a missing one is a fault.
func claimsBF16(identity *wheel.Identity) bool {
	return identity != nil && slices.ContainsFunc(identity.Groups, func(g wheel.Group) bool {
		return g.Name == "bf16" && (g.Status == "applies" || g.Status == "already_applied")
	})
}
