// Package patchcheck is the checkPatches target: it tries the recipe on a folder, or on a ref of PADDLE_REPO.
package patchcheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/build/source"
	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/rocm"
	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/ui"
)

// Check is the recipe, tried on one source.
type Check struct {
	Report recipe.Report

	name   string // the folder or the ref
	recipe *recipe.Recipe
	facts  recipe.Facts
	commit recipe.Commit // zero for a folder
	date   time.Time     // the commit's
}

// refName keeps a mistyped path, such as ../Padle, from being sought on the network.
var refName = regexp.MustCompile(`^\w[\w./+-]*$`)

// Run tries the recipe on name: a folder, or else a ref, which it fetches. With forRenew, name must be a tag.
func Run(ctx context.Context, s config.Settings, out *ui.Printer, name string, forRenew bool) (Check, error) {
	loaded, err := recipe.Load(filepath.Join(s.Root, "patches"))
	if err != nil {
		return Check{}, err
	}
	c := Check{name: name, recipe: loaded}
	c.facts = recipe.Facts{ROCm: s.ROCmVersion, Targets: s.Targets, Enable: s.PatchesEnable, Skip: s.PatchesSkip}
	// A tree can be checked on a machine that has no ROCm.
	if install, err := rocm.Find(ctx, s.ROCmPath, s.ROCmVersion); err == nil {
		c.facts.ROCm = install.Version
	} else if s.ROCmPath != "" {
		out.Warn("%v", err)
	}
	info, err := os.Stat(name)
	isFolder := err == nil && info.IsDir()
	if !isFolder && refName.MatchString(name) {
		return c.onRef(ctx, s, out, forRenew)
	}
	if forRenew {
		return c, errNeedsTag()
	}
	if c.facts.Paddle, err = recipe.TreeVersion(name); err != nil {
		return c, err
	}
	c.Report, err = loaded.Check(ctx, name, c.facts)
	return c, err
}

func (c Check) onRef(ctx context.Context, s config.Settings, out *ui.Printer, forRenew bool) (Check, error) {
	out.Step("There is no folder %s, so fetching it from %s", c.name, s.Values["PADDLE_REPO"])
	mirrors := source.Mirrors{Dir: cache.Sources(s.Cache), UI: out, Pause: 2 * time.Second}
	paddle, err := mirrors.Lookup(ctx, s, c.name)
	if err != nil {
		return c, err
	}
	if forRenew && !paddle.IsTag {
		return c, errNeedsTag()
	}
	c.facts.Paddle, c.date = paddle.Version, paddle.Date
	c.commit = recipe.Commit{ID: paddle.Commit, Objects: paddle.Objects}
	c.Report, err = c.recipe.CheckCommit(ctx, c.commit, c.facts)
	return c, err
}

func errNeedsTag() error {
	return fmt.Errorf("-renew takes a tag, since a folder or a branch may hold other text than a release. "+
		"Run %s; PADDLE_REPO may name a local clone", self.Command("checkPatches TAG -renew"))
}

// Print lists what each group would do, and what that means for a build.
func (c Check) Print(out *ui.Printer) {
	name := c.name
	if c.commit.ID != "" {
		name += " (commit " + c.commit.ID + ")"
	}
	out.Step("The recipe on %s, for ROCm %s", name, c.facts.ROCm)
	c.Report.Print(out)
	for _, warning := range c.Report.Warnings {
		out.Warn("%s", warning)
	}
	if c.Report.Err() != nil {
		out.Error("a required group does not match, so prepare would stop on this source. " +
			"patches/README.md says how to fix a group")
	}
}

// Renew records the checked tag's hashes in patches/. The check must have been run with forRenew.
func (c Check) Renew(ctx context.Context, out *ui.Printer) error {
	if c.Report.Err() != nil {
		return errors.New("no hash was renewed. Fix the required groups, then run this again")
	}
	written, err := c.recipe.Renew(ctx, c.commit, c.name, c.date, c.facts)
	switch {
	case err != nil:
		return err
	case len(written) == 0:
		out.OK("The recorded hashes are already those of %s", c.name)
	default:
		out.OK("Recorded %s in patches/: %s\nCONTRIBUTING.md has the other steps of a version bump",
			c.name, strings.Join(written, ", "))
	}
	return nil
}
