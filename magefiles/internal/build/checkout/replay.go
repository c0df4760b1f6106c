package recipe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"model-paddle/magefiles/internal/sys/run"
)

// standsOn reports whether HEAD is tip plus the user's commits, and nothing else.
func (c *checkout) standsOn(ctx context.Context, tip string, own []string) bool {
	count, err := c.Output(ctx, "rev-list", "--count", tip+".."+c.head)
	return err == nil && count == strconv.Itoa(len(own)) && c.holds(ctx, tip)
}

// replay copies the user's commits onto tip, less those that the recipe now holds, and returns the last.
func (c *checkout) replay(ctx context.Context, aside scratch, own []string, tip string) (string, error) {
	if len(own) == 0 {
		return tip, nil
	}
	if !slices.ContainsFunc(c.ledger.Bases, func(base string) bool { return c.holds(ctx, base) }) {
		return "", fmt.Errorf("the checkout is on commits that do not start from the chosen source. Keep them with %s, run %s, then run this again",
			c.advise("branch NAME"), c.advise("checkout --detach "+tip[:12]))
	}
	if aside.Command("diff-tree", "--quiet", c.head, tip).Run(ctx) == nil {
		return tip, nil // the series holds all of their work, however it was split
	}
	listing, err := aside.Command("rev-list", "--cherry-pick", "--right-only", tip+"..."+c.head).Output(ctx)
	if err != nil {
		return "", err
	}
	unlisted, target := strings.Fields(listing), tip
	for _, commit := range own {
		if !slices.Contains(unlisted, commit) {
			continue
		}
		var conflict *run.Error
		if target, err = aside.pick(ctx, commit, target); errors.As(err, &conflict) {
			return "", fmt.Errorf("your commit %s does not fit on the changed recipe (%s). Nothing was changed. Run %s, settle the conflict, then run this again",
				commit[:12], oneLine(conflict.Stderr), c.advise("rebase --onto "+tip[:12]+" "+own[0][:12]+"^"))
		} else if err != nil {
			return "", err
		}
	}
	return target, nil
}

// pick applies a commit to parent three-way, with its own author and message. It returns parent if nothing changes.
func (s scratch) pick(ctx context.Context, commit, parent string) (string, error) {
	object, err := pipe(ctx, s, "", "cat-file", "commit", commit)
	if err != nil {
		return "", err
	}
	header, message, _ := strings.Cut(object, "\n\n")
	if strings.Count(header, "\nparent ") != 1 {
		return "", &run.Error{Stderr: "it is a merge"}
	}
	diff, err := pipe(ctx, s, "", "diff-tree", "--patch", "--binary", "--full-index", commit+"^", commit)
	if err != nil || diff == "" {
		return parent, err
	}
	if err := s.Command("read-tree", parent).Run(ctx); err != nil {
		return "", err
	}
	if _, err := pipe(ctx, s, diff, "apply", "--cached", "--3way", "--whitespace=nowarn"); err != nil {
		return "", err
	}
	tree, err := s.Command("write-tree").Output(ctx)
	if err != nil || s.Command("diff-tree", "--quiet", parent, tree).Run(ctx) == nil {
		return parent, err
	}
	copied := "tree " + tree + "\nparent " + parent + "\n"
	for line := range strings.SplitSeq(header, "\n") {
		// A signature would not hold for the copy.
		if field, _, _ := strings.Cut(line, " "); slices.Contains([]string{"author", "committer", "encoding"}, field) {
			copied += line + "\n"
		}
	}
	id, err := pipe(ctx, s, copied+"\n"+message, "hash-object", "-t", "commit", "-w", "--stdin")
	return strings.TrimSpace(id), err
}
