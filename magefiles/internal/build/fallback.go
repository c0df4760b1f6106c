package build

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/build/cmake"
	"model-paddle/magefiles/internal/build/recipe"
)

// mayFallBack reports whether the tool may switch this group on by itself. A user who names it has the last word.
func (j *job) mayFallBack(group recipe.Group) bool {
	chosen := slices.Concat(j.Settings.PatchesEnable, j.Settings.PatchesSkip)
	return group.FallbackFor != "" && !slices.Contains(chosen, strings.ToLower(group.Name))
}

// fallbacks names the groups that the tool has switched on for this tree, and that still hold.
func (j *job) fallbacks() []string {
	var names []string
	for _, group := range j.recipe.Groups {
		if j.mayFallBack(group) && slices.Contains(j.prepared.Fallbacks, group.Name) {
			names = append(names, group.Name)
		}
	}
	return names
}

// buildOrFallBack builds each third party that the recipe can do without, and leaves out any that fails. These go
// before all else, because leaving one out changes the command of every file of Paddle's.
func (j *job) buildOrFallBack(ctx context.Context) error {
	for _, group := range j.recipe.Groups {
		if !j.mayFallBack(group) || slices.Contains(j.fallbacks(), group.Name) || !j.graph.WheelNeeds(group.FallbackFor) {
			continue
		}
		err := j.watchThirdParties(ctx, func() error { return j.project.Ninja(ctx, group.FallbackFor, group.FallbackFor) })
		if cmake.StepIsBroken(err) {
			err = j.fallBack(ctx, group, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fallBack applies the group and configures again, in the same tree.
func (j *job) fallBack(ctx context.Context, group recipe.Group, failure error) error {
	j.prepared.Fallbacks = append(j.fallbacks(), group.Name)
	if err := j.applyRecipe(ctx); err != nil {
		return err
	}
	for _, result := range j.prepared.Report.Groups {
		if result.Name == group.Name && result.Status != recipe.Applies {
			return fmt.Errorf("%w\nThe build cannot go on without it, since %s does not fit this source: %s",
				failure, group.Name, result.Detail)
		}
	}
	j.UI.Warn("%s did not build, so the build goes on with the group %s, now and when it resumes. "+
		"To try that step again, set PATCHES_SKIP=%[2]s", group.FallbackFor, group.Name)
	if err := errors.Join(j.savePrepared(), j.configure(ctx)); err != nil {
		return err
	}
	return j.readGraph(ctx)
}
