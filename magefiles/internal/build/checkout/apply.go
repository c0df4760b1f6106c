package recipe

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"model-paddle/magefiles/internal/sys/store"
)

// Apply leaves the checkout at baseCommit, plus one commit per group, plus the user's own commits
// and edits. It writes only the files whose content changes, and on an error none. The caller holds
// the tree's lock. The report is about baseCommit, so a repeat gives the same one.
func (r *Recipe) Apply(ctx context.Context, tree, baseCommit string, facts Facts) (Report, error) {
	c, err := openCheckout(ctx, tree)
	if err != nil {
		return Report{}, err
	}
	base, err := c.commitID(ctx, baseCommit)
	if err != nil {
		return Report{}, err
	}
	aside, err := c.aside(ctx)
	if err != nil {
		return Report{}, err
	}
	defer aside.remove()

	p := plan{facts: facts, read: readTree(ctx, c, base), objects: aside.objects}
	if err := p.run(ctx, r, r.Groups); err != nil {
		return p.report, err
	}
	if err := p.report.Err(); err != nil {
		return p.report, c.explain(ctx, err, base)
	}
	tip, err := aside.commit(ctx, base, p.steps)
	if err != nil {
		return p.report, err
	}
	return p.report, c.follow(ctx, aside, base, tip)
}

// explain adds the next step to a mismatch.
func (c *checkout) explain(ctx context.Context, mismatch error, base string) error {
	look := "Run `go tool mage checkPatches " + c.quoted() + "` for the nearest lines"
	if c.head != base && ctx.Err() == nil {
		look = "See the source's text with " + c.advise("show "+base[:12]+":FILE")
	}
	return fmt.Errorf("%w\nThe tree is unchanged. %s, then mend the group in patches/, or name it in PATCHES_SKIP if this source does not need it", mismatch, look)
}

// follow brings the checkout to the recipe's new tip, with the user's commits on top.
func (c *checkout) follow(ctx context.Context, aside scratch, base, tip string) error {
	if err := c.undoKilledMove(ctx); err != nil {
		return err
	}
	if !slices.Contains(c.ledger.Tips, tip) {
		c.ledger.Bases, c.ledger.Tips = sortedSet(append(c.ledger.Bases, base)), append(c.ledger.Tips, tip)
	}
	own, err := c.ownCommits(ctx)
	if err != nil {
		return err
	}
	if c.head == tip || len(own) > 0 && c.standsOn(ctx, tip, own) {
		return c.save()
	}
	for _, marker := range []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if store.Exists(filepath.Join(c.gitDir, marker)) {
			return fmt.Errorf("git is in the middle of a merge, rebase or am in Paddle's tree. Finish or abort it (see %s), then run this again", c.advise("status"))
		}
	}
	target, err := c.replay(ctx, aside, own, tip)
	if err != nil {
		return err
	}
	return c.moveTo(ctx, target)
}
