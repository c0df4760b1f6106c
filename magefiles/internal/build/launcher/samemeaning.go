package launcher

import (
	"context"
	"slices"

	"model-paddle/magefiles/internal/sys/store"
)

// changesNothing reports whether a pass may read the next layer's header ahead of its place in the source.
//
// It has the compiler preprocess the source's outline both ways. Every file must come out with the same text in the
// same surroundings, and the same macros must be left. So no conditional chooses otherwise, whether in the source, in a
// header that it reads first, or in the layer. From that header's own place on, the two compiles then see the same.
func (cfg *launchConfig) changesNothing(ctx context.Context, j job, ps pass, o outline, next layer) bool {
	if o.isWithinLayer && len(o.lines) == 1 { // the header comes first as it is
		return true
	}
	includedStamp, _ := stamp(o.included)
	return cfg.askOnce(store.Fingerprint(next.key, next.Stamp, o.lines, includedStamp), func() (bool, error) {
		inPlace, err := cfg.meaningOf(ctx, j, ps, *next.below, o.lines)
		if err != nil { // such as a header that is not generated yet
			return false, err
		}
		if o.isWithinLayer {
			return inPlace.digest == next.Meaning, nil
		}
		ahead, err := cfg.meaningOf(ctx, j, ps, *next.below, slices.Concat([]string{next.directive()}, o.lines))
		return inPlace.digest == ahead.digest, err
	})
}
