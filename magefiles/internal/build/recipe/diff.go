package recipe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/run"
)

// applyDiff has git apply an ordinary patch, three-way, to copies of the files that it names.
// It leaves out what the patch does to the excluded files.
func (p *plan) applyDiff(ctx context.Context, group Group, result *Result, excluded ...string) ([]step, error) {
	repo, err := newScratch(p.objects)
	if err != nil {
		return nil, err
	}
	defer repo.remove()
	steps, err := p.merge(ctx, repo, group, excluded)
	var refusal *run.Error
	switch {
	case errors.As(err, &refusal):
		result.Misses = []Miss{diffMiss(group, refusal.Stderr)}
	case err != nil:
		return nil, err
	case len(steps) == 0:
		result.Status = AlreadyApplied
	default:
		result.Status = Applies
	}
	return steps, nil
}

// merge gives a step for each of the patch's mails that changes something.
func (p *plan) merge(ctx context.Context, repo scratch, group Group, excluded []string) ([]step, error) {
	paths, err := diffPaths(ctx, repo, group.Diff)
	if err != nil {
		return nil, err
	}
	state := files{}
	for _, path := range paths {
		state[path] = p.current(path)
	}
	if err := state.write(repo.dir); err != nil {
		return nil, err
	}
	if err := repo.Command("add", "--force", "--all").Run(ctx); err != nil {
		return nil, err
	}
	var options []string
	for _, path := range excluded {
		options = append(options, "--exclude="+path)
	}
	// A pull request's .patch is a row of mails, each of which builds on the one before.
	mails := slices.DeleteFunc(mailHeader.Split(group.Diff, -1), func(mail string) bool { return !diffHeader.MatchString(mail) })
	if held, err := holdsMails(ctx, repo, mails, options...); held || err != nil {
		return nil, err
	}
	var steps []step
	for _, mail := range mails {
		if err := applyMails(ctx, repo, []string{mail}, options...); err != nil {
			return nil, err
		}
		changes, err := readFolder(repo.dir)(paths)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(changes, func(path string, content file) bool { return content == state[path] })
		if len(changes) > 0 {
			maps.Copy(state, changes)
			author, message := readMail(ctx, repo, mail)
			steps = append(steps, step{author, cmp.Or(message, group.message()), changes})
		}
	}
	return steps, nil
}

// applying gives the arguments of `git apply`. A patch made under diff.noprefix has no a/ and b/ to strip.
func applying(diff string, options ...string) []string {
	if names := gitHeader.FindStringSubmatch(diff); names != nil && names[1] == names[2] {
		options = append(options, "-p0")
	}
	return append([]string{"apply", "--whitespace=nowarn"}, options...)
}

func applyMails(ctx context.Context, repo scratch, mails []string, options ...string) error {
	for _, mail := range mails {
		if _, err := pipe(ctx, repo, mail, applying(mail, append(options, "--3way")...)...); err != nil {
			return err
		}
	}
	return nil
}

// holdsMails reports whether taking the changes out and putting them back gives the same files, and
// then restores those. A reverse that merely succeeds would also pass a patch that is half there.
func holdsMails(ctx context.Context, repo scratch, mails []string, options ...string) (bool, error) {
	tree, err := repo.Command("write-tree").Output(ctx)
	if err != nil {
		return false, err
	}
	backward := slices.Clone(mails)
	slices.Reverse(backward)
	held := applyMails(ctx, repo, backward, append(options, "--reverse")...) == nil &&
		applyMails(ctx, repo, mails, options...) == nil &&
		repo.Command("diff-index", "--quiet", "--cached", tree).Run(ctx) == nil
	return held, repo.Command("read-tree", "--reset", "-u", tree).Run(ctx)
}

// diffPaths lists the files that a patch names. Only its reverse shows the old name of a renamed one.
func diffPaths(ctx context.Context, repo scratch, diff string) ([]string, error) {
	var paths []string
	for _, direction := range []string{"--no-reverse", "--reverse"} {
		listing, err := pipe(ctx, repo, diff, applying(diff, "--numstat", "-z", direction)...)
		if err != nil {
			return nil, err
		}
		for _, record := range records(listing) {
			fields := strings.SplitN(record, "\t", 3)
			path := fields[len(fields)-1]
			if err := checkPath(path); err != nil {
				return nil, &run.Error{Stderr: err.Error()}
			}
			paths = append(paths, path)
		}
	}
	return sortedSet(paths), nil
}

var failedFile = regexp.MustCompile(`(?m)^(?:U (.+)|error: patch failed: (.+):\d+|error: (.+): (?:does not exist|already exists).*)$`)

func diffMiss(group Group, complaint string) Miss {
	miss := Miss{File: group.Name, Problem: "the patch does not apply (git: " + oneLine(complaint) + ")"}
	if match := failedFile.FindStringSubmatch(complaint); match != nil {
		miss.File = strings.Join(match[1:], "")
	}
	return miss
}
