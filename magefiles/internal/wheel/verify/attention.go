package verify

import "context"

// attentionFix keeps Paddle from flash attention, and from its other fused backend.
const attentionFix = "Call it inside `with paddle.nn.attention.sdpa_kernel(paddle.nn.attention.SDPBackend.MATH):`. " +
	"If a kernel is missing there too, cast its inputs to float32."

// tryAttention tries half-precision attention, for which Paddle may load Hygon's library. A failure to run, of any
// kind, means only that the feature is absent. Numbers that it does give are checked like any others.
func tryAttention(ctx context.Context, device string, probe prober) (checks []Check) {
	// Each has a process of its own, since a failure on the GPU can poison every later call.
	for _, precision := range []string{"FP16", "BF16"} {
		if ctx.Err() != nil {
			break
		}
		more, finished := probe.run(ctx, request{Stage: "attention", Device: device, Precision: precision}, nil)
		checks = append(checks, more...)
		if !finished {
			last := &checks[len(checks)-1]
			op := "scaled_dot_product_attention (" + precision + ")"
			*last = Check{Name: op, Status: StatusAbsent, Op: op, Shape: last.Shape, Detail: last.Detail,
				Fix: attentionFix}
		}
	}
	return checks
}
