package detect

import (
	"fmt"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/gfx"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/version"
)

// PaddleVersion checks a tag, branch or commit against the one that the recipe is written for.
func PaddleVersion(s config.Settings, ref string) Check {
	setting := "PADDLE_TAG"
	if ref != s.PaddleTag {
		setting = "PADDLE_COMMIT"
	}
	if tested := gfx.Builtin().Paddle; ref != tested {
		return warn("Paddle",
			fmt.Sprintf("%s (%s) is untested; the recipe is written for %s", ref, s.Where(setting), tested),
			"Run "+self.Command("prepare")+", which names any edit that does not fit")
	}
	return pass("Paddle", ref)
}

// rocmWithoutIterators is the first ROCm known to lack the hipCUB iterators that the recipe's Paddle uses.
const rocmWithoutIterators = "10.0"

// KnownNotToCompile reports whether the settings name the very source that the recipe is written for, and this ROCm
// cannot compile it. Another tag, commit or repository may have been ported.
func KnownNotToCompile(s config.Settings, rocmVersion string) bool {
	recipesSource := s.PaddleTag == gfx.Builtin().Paddle && !s.CommitChooses && !s.OtherRepo
	return recipesSource && version.Compare(rocmVersion, rocmWithoutIterators) >= 0
}

// useContainer is the advice for a host that lacks the recipe's ROCm.
func useContainer() string {
	return "set TOOLCHAIN=container, which brings ROCm " + version.MajorMinor(gfx.Builtin().ROCm) +
		" and needs Podman or Docker"
}

// ROCmVersion checks a version against the one that the recipe is written for, and against the settings.
func ROCmVersion(s config.Settings, found string) Check {
	switch tested := gfx.Builtin().ROCm; {
	case version.Compare(found, rocmWithoutIterators) >= 0:
		check := warn("ROCm",
			fmt.Sprintf("%s lacks hipCUB's iterators, so Paddle %s is known not to compile on it",
				found, gfx.Builtin().Paddle),
			"In local.env, "+useContainer()+"\nOr install ROCm "+version.MajorMinor(tested)+" and set ROCM_PATH to it")
		check.Critical = KnownNotToCompile(s, found)
		if !check.Critical {
			check.Detail += "; this other source is untested"
		}
		return check
	case version.MajorMinor(found) != version.MajorMinor(tested):
		return warn("ROCm", fmt.Sprintf("%s is untested; the recipe is written for %s", found, tested),
			"Try "+self.Command("rehearse")+" first, or install ROCm "+tested+" and set ROCM_PATH to it")
	case version.MajorMinor(found) != version.MajorMinor(s.ROCmVersion):
		return warn("ROCm",
			fmt.Sprintf("%s, but ROCM_VERSION in %s is %s", found, s.Where("ROCM_VERSION"), s.ROCmVersion),
			"The build will use "+found+". For another, set ROCM_PATH to it")
	}
	return pass("ROCm", found)
}
