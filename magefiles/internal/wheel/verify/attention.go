package verify

import "context"

// attentionFix keeps Paddle from flash attention, and from its other fused backend.
const attentionFix = "Call it inside `with paddle.nn.attention.sdpa_kernel(paddle.nn.attention.SDPBackend.MATH):`. " +
	"If a kernel is missing there too, cast its inputs to float32."

// tryAttention tries half-precision attention, for which Paddle may reach for Hygon's library. However that fails to
// run, the feature is only absent. Numbers that it does give are judged like any others.
func (s *session) tryAttention(ctx context.Context) {
	// Each has a process of its own, since a failure on the GPU can poison every later call.
	for _, precision := range []string{"FP16", "BF16"} {
		if ctx.Err() != nil || s.probe(ctx, request{Stage: "attention", Device: s.result.Device, Precision: precision}, nil) {
			continue
		}
		last := &s.result.Checks[len(s.result.Checks)-1]
		op := "scaled_dot_product_attention (" + precision + ")"
		*last = Check{Name: op, Status: StatusAbsent, Op: op, Shape: last.Shape, Detail: last.Detail, Fix: attentionFix}
	}
}
