package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"model-paddle/magefiles/internal/host/gfx"
	"model-paddle/magefiles/internal/sys/git"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel"
	"model-paddle/magefiles/internal/wheel/verify"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// checkCheckout refuses uncommitted work, and a wheel that no commit describes.
func checkCheckout(ctx context.Context, root string, entry wheelhouse.Entry) error {
	checkout := git.Repo(root)
	if !checkout.IsCheckout(ctx) {
		return fmt.Errorf("%s is not a git checkout, and a release names its commit. Clone the repository and release from there", root)
	}
	changes, err := checkout.Output(ctx, "status", "--porcelain", "--untracked-files=normal")
	if err != nil {
		return err
	}
	if changes != "" {
		lines := strings.Split(changes, "\n")
		return fmt.Errorf("the checkout is dirty:\n%s\nCommit or stash that (see `git status`), then run `go tool mage release`",
			strings.Join(lines[:min(10, len(lines))], "\n"))
	}
	if !entry.Committed() {
		return errors.New("the wheel was built from a dirty checkout or from none, so no commit describes it. " +
			"Run `go tool mage rebuild` here: it redoes only what has changed")
	}
	return nil
}

// audit reads the wheel afresh, since the records beside it may be of an earlier one.
func audit(ctx context.Context, path string) (wheel.Report, error) {
	id, err := wheel.ReadIdentity(path)
	switch {
	case err != nil:
		return wheel.Report{}, fmt.Errorf("%w. Only a wheel from `go tool mage build` can be released", err)
	case id.Rehearsal:
		return wheel.Report{}, errors.New("this wheel is a rehearsal's: it holds the stand-in and not Paddle. Run `go tool mage rebuild`")
	case id.LocalEdits:
		return wheel.Report{}, errors.New("this wheel's tree had local edits that the recipe lacks, so nobody could rebuild it. " +
			"Add them to patches/series as patches/README.md shows, commit, and run `go tool mage rebuild`")
	}
	report, err := wheel.Audit(ctx, path, wheel.Expect{Targets: id.Targets})
	if err == nil && !report.OK {
		err = fmt.Errorf("the wheel fails its audit:\n  %s\nRun `go tool mage rebuild`", strings.Join(report.Problems, "\n  "))
	}
	return report, err
}

// verdict is the verify document of one wheel, fit to publish.
type verdict struct {
	verify.Result
	data []byte
}

// readVerdict returns nil unless the entry has a verdict on the wheel with this digest.
func readVerdict(entry wheelhouse.Entry, sha256 string) (*verdict, error) {
	data, err := os.ReadFile(entry.Verdict())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	v := verdict{data: redactJSON(data)}
	if err := store.Unmarshal(entry.Verdict(), v.data, &v.Result); err != nil || v.WheelSHA256 != sha256 {
		return nil, err
	}
	return &v, nil
}

// judge decides what a release may claim. unverified excuses a lack of proof, but never proof of a bad wheel.
func judge(m Manifest, v *verdict, unverified bool) (Verification, error) {
	claim := Verification{Ran: set(), NearMisses: set(), AtRisk: set()}
	for _, group := range m.Recipe.Groups {
		claim.AtRisk = set(claim.AtRisk, group.AtRisk)
	}
	lack := errors.New("there is no verdict for this wheel's SHA-256")
	if v != nil {
		if v.State == verify.WrongResults || v.State == verify.NotROCm {
			return claim, fmt.Errorf("the wheel's verdict is %s, so it cannot be released, even with -unverified. "+
				"`go tool mage verify` shows the failures, and `go tool mage report` writes them up", v.State)
		}
		claim.NearMisses, claim.AtRisk = set(v.NearMisses), set(claim.AtRisk, v.AtRisk)
		if lack = v.Proves(m.Wheel.SHA256); lack == nil && !gfx.AnyCovers(m.Targets, v.GPUTarget) {
			lack = fmt.Errorf("the verdict was reached on %s, which is not one of the wheel's targets", v.GPUTarget)
		}
	}
	switch {
	case lack == nil && !unverified:
		claim.Verified, claim.Ran = true, set([]string{v.GPUTarget})
	case lack == nil:
		claim.Reason = "it was published with -unverified"
	case unverified:
		claim.Reason = lack.Error()
	default:
		return claim, fmt.Errorf("the wheel is unverified: %w. Run `go tool mage verify` on a %s GPU with no override, "+
			"or publish a prerelease with `go tool mage release -unverified`", lack, strings.Join(m.Targets, " or "))
	}
	return claim, nil
}
