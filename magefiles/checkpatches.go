package main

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
	"model-paddle/magefiles/internal/host/rocm"
)

// CheckPatches says what each edit group would do to a Paddle tree: a folder, or a tag of PADDLE_REPO.
func CheckPatches(tree string,
	json *bool, // print one JSON document
	renew *bool, // record the tag's hashes in patches/
) {
	target(given(json), func(ctx context.Context, s session) error {
		loaded, err := recipe.Load(filepath.Join(s.Root, "patches"))
		if err != nil {
			return err
		}
		facts := recipe.Facts{ROCm: s.ROCmVersion, Targets: s.Targets, Enable: s.PatchesEnable, Skip: s.PatchesSkip}
		// A tree can be checked on a machine that has no ROCm.
		if install, err := rocm.Find(ctx, s.ROCmPath, s.ROCmVersion); err == nil {
			facts.ROCm = install.Version
		} else if s.ROCmPath != "" {
			s.ui.Warn("%v", err)
		}
		if info, err := os.Stat(tree); (err != nil || !info.IsDir()) && refName.MatchString(tree) {
			return s.checkRef(ctx, loaded, tree, facts, given(renew))
		}
		if given(renew) {
			return errRenewNeedsTag
		}
		if facts.Paddle, err = recipe.TreeVersion(tree); err != nil {
			return err
		}
		report, err := loaded.Check(ctx, tree, facts)
		if err != nil {
			return err
		}
		return s.tellCheck(report, tree, facts)
	})
}

// refName keeps a mistyped path, such as ../Padle, from being sought on the network.
var refName = regexp.MustCompile(`^\w[\w./+-]*$`)

var errRenewNeedsTag = errors.New("-renew takes a tag, since a folder or a branch may hold other text than a release. " +
	"Run `go tool mage checkPatches TAG -renew`; PADDLE_REPO may name a local clone")

func (s session) checkRef(ctx context.Context, loaded *recipe.Recipe, ref string, facts recipe.Facts, renew bool) error {
	s.ui.Step("There is no folder %s, so fetching it from %s", ref, s.Values["PADDLE_REPO"])
	mirrors := source.Mirrors{Dir: cache.Sources(s.Cache), UI: s.ui, Pause: 2 * time.Second}
	paddle, err := mirrors.Lookup(ctx, s.Settings, ref)
	if err != nil {
		return err
	}
	if renew && !paddle.IsTag {
		return errRenewNeedsTag
	}
	facts.Paddle = paddle.Version
	commit := recipe.Commit{ID: paddle.Commit, Objects: paddle.Objects}
	report, err := loaded.CheckCommit(ctx, commit, facts)
	if err != nil {
		return err
	}
	status := s.tellCheck(report, fmt.Sprintf("%s (commit %s)", ref, paddle.Commit), facts)
	if !renew {
		return status
	}
	if report.Err() != nil {
		return errors.New("no hash was renewed. Mend the required groups, then run this again")
	}
	written, err := loaded.Renew(ctx, commit, ref, paddle.Date, facts)
	switch {
	case err != nil:
		return err
	case len(written) == 0:
		s.ui.OK("The recorded hashes are already those of %s", ref)
	default:
		s.ui.OK("Recorded %s in patches/: %s\nCONTRIBUTING.md has the other steps of a version bump", ref, strings.Join(written, ", "))
	}
	return status
}

// tellCheck prints a report, and gives the exit status for it.
func (s session) tellCheck(report recipe.Report, tree string, facts recipe.Facts) error {
	s.ui.Step("The recipe on %s, for ROCm %s", tree, facts.ROCm)
	report.Print(s.ui)
	for _, warning := range report.Warnings {
		s.ui.Warn("%s", warning)
	}
	if err := s.emit(report); err != nil {
		return err
	}
	switch {
	case report.Err() != nil:
		s.ui.Error("a required group does not match, so prepare would stop on this source. patches/README.md says how to mend a group")
		return errFailed
	case len(report.Warnings) > 0:
		return errWarnings
	}
	return nil
}
