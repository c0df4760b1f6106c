package build

import (
	"context"
	"slices"
)

// step is one part of a build.
type step struct {
	name  string
	phase string      // what its time and its failure are reported under
	goal  Goal        // the first goal that needs it
	skip  func() bool // reads the job and the records, and changes nothing
	do    func(context.Context) error
}

// steps is the whole build. The order shows a network fault or a wrong edit as early as it can be known.
func (j *job) steps() []step {
	// A wheel that is current makes a step needless, whatever that step's own record says.
	built := func(reasons ...func() bool) func() bool {
		return func() bool {
			return j.wheelIsCurrent || slices.ContainsFunc(reasons, func(holds func() bool) bool { return holds() })
		}
	}
	return []step{
		{"read records", "settings", Prepare, never, j.readRecords},
		{"find wheel", "settings", Wheel, never, j.findWheel},
		{"check host", "detect", Configure, j.hostIsChecked, j.checkHost},

		{"fetch source", "prepare", Prepare, built(j.hasSource), j.fetchSource},
		{"apply recipe", "prepare", Prepare, built(), j.applyAndTellRecipe},
		{"scan wave sites", "prepare", Prepare, built(j.waveSitesAreScanned), j.scanWaveSites},
		{"fetch submodules", "prepare", Prepare, built(), j.fetchSubmodules},
		// After `clean`, or a change that was taken back, the wheel can be current although the tree was not.
		{"find wheel again", "prepare", Wheel, built(), j.findWheel},
		{"make venv", "venv", Prepare, built(j.venvIsCurrent), j.makeVenv},

		{"drop old objects", "configure", Configure, built(j.compilerIsUnchanged), j.dropObjects},
		{"set up tools", "configure", Configure, built(), j.setUpTools},
		{"configure", "configure", Configure, built(j.isConfigured), j.configure},

		{"try optional parts", "third parties", Early, built(), j.buildOrFallBack},
		{"build third parties", "third parties", Early, built(j.inOnePass), j.buildThirdParties},
		{"compile patched files", "patched files", Early, built(j.inOnePass), j.compilePatched},
		{"compile and package", "Paddle", Wheel, built(), j.compileAndPackage},
		{"audit", "audit", Wheel, built(), j.storeAndAudit},
		{"summarize", "audit", Wheel, never, j.summarize},
	}
}

func never() bool { return false }

func (j *job) runSteps(ctx context.Context, steps []step) error {
	for _, step := range steps {
		if j.Goal < step.goal || step.skip() {
			continue
		}
		if err := j.timed(ctx, step.phase, step.do); err != nil {
			return err
		}
	}
	return nil
}
