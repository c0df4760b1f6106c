package recipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"model-paddle/magefiles/internal/sys/store"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
	"model-paddle/magefiles/internal/sys/run"
)

// applyDiff has git apply an ordinary patch, three-way, to copies of the files that it names.
// It leaves out what the patch does to the excluded files.
func (d *dryRun) applyDiff(ctx context.Context, group Group, result *Result, excluded ...string) ([]Change, error) {
	repo, err := gitfiles.NewScratch(d.objects)
	if err != nil {
		return nil, err
	}
	defer repo.Remove()
	commits, err := d.merge(ctx, repo, group, excluded)
	var failure *run.Error
	switch {
	case errors.As(err, &failure):
		result.Misses = []Miss{diffMiss(group, failure.Stderr)}
	case err != nil:
		return nil, err
	case len(commits) == 0:
		result.Status = AlreadyApplied
	default:
		result.Status = Applies
	}
	return commits, nil
}

// merge gives a Change for each of the patch's mails that changes something.
func (d *dryRun) merge(ctx context.Context, repo gitfiles.Scratch, group Group, excluded []string) ([]Change, error) {
	paths, err := diffPaths(ctx, repo, group.Diff)
	if err != nil {
		return nil, err
	}
	state := gitfiles.Files{}
	for _, path := range paths {
		state[path] = d.current(path)
	}
	if err := state.Write(repo.Dir); err != nil {
		return nil, err
	}
	if err := repo.Command("add", "--force", "--all").Run(ctx); err != nil {
		return nil, err
	}
	var options []string
	for _, path := range excluded {
		options = append(options, "--exclude="+path)
	}
	// A pull request's .patch is a series of mails, each of which builds on the one before.
	mails := mailHeader.Split(group.Diff, -1)
	mails = slices.DeleteFunc(mails, func(mail string) bool { return !diffHeader.MatchString(mail) })
	if held, err := alreadyHasMails(ctx, repo, mails, options...); held || err != nil {
		return nil, err
	}
	var commits []Change
	for _, mail := range mails {
		if err := applyMails(ctx, repo, []string{mail}, options...); err != nil {
			return nil, err
		}
		changes, err := gitfiles.ReadFolder(repo.Dir)(paths)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(changes, func(path string, content gitfiles.File) bool { return content == state[path] })
		if len(changes) > 0 {
			maps.Copy(state, changes)
			author, message := readMail(ctx, repo, mail)
			commits = append(commits, Change{author, cmp.Or(message, group.message()), changes})
		}
	}
	return commits, nil
}

// applyArgs gives the arguments of `git apply`. A patch made under diff.noprefix has no a/ and b/ to strip.
func applyArgs(diff string, options ...string) []string {
	if names := gitHeader.FindStringSubmatch(diff); names != nil && names[1] == names[2] {
		options = append(options, "-p0")
	}
	return append([]string{"apply", "--whitespace=nowarn"}, options...)
}

func applyMails(ctx context.Context, repo gitfiles.Scratch, mails []string, options ...string) error {
	for _, mail := range mails {
		if _, err := gitfiles.Pipe(ctx, repo, mail, applyArgs(mail, append(options, "--3way")...)...); err != nil {
			return err
		}
	}
	return nil
}

// alreadyHasMails reports whether reverting the mails and applying them again gives the same files. It is not enough
// that reverting succeeds, since it does for a half-applied patch too. The files are left as they were.
func alreadyHasMails(ctx context.Context, repo gitfiles.Scratch, mails []string, options ...string) (bool, error) {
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
func diffPaths(ctx context.Context, repo gitfiles.Scratch, diff string) ([]string, error) {
	var paths []string
	for _, direction := range []string{"--no-reverse", "--reverse"} {
		listing, err := gitfiles.Pipe(ctx, repo, diff, applyArgs(diff, "--numstat", "-z", direction)...)
		if err != nil {
			return nil, err
		}
		for _, record := range gitfiles.Records(listing) {
			fields := strings.SplitN(record, "\t", 3)
			path := fields[len(fields)-1]
			if err := checkPath(path); err != nil {
				return nil, &run.Error{Stderr: err.Error()}
			}
			paths = append(paths, path)
		}
	}
	return store.SortedSet(paths), nil
}

var failedFile = regexp.MustCompile(
	`(?m)^(?:U (.+)|error: patch failed: (.+):\d+|error: (.+): (?:does not exist|already exists).*)$`)

func diffMiss(group Group, stderr string) Miss {
	miss := Miss{File: group.Name, Problem: "the patch does not apply (git: " + oneLine(stderr) + ")"}
	if match := failedFile.FindStringSubmatch(stderr); match != nil {
		miss.File = strings.Join(match[1:], "")
	}
	return miss
}

// CommitTime dates every commit of the recipe, so that its hash is the same everywhere: 2026-01-01 in git's raw form.
const CommitTime = "1767225600 +0000"

// readMail gives the author and the message of one mail of `git format-patch`, in the form that a commit holds them.
// Both are "" for a plain diff, and for a header that git cannot read: the change still applies.
func readMail(ctx context.Context, repo gitfiles.Scratch, text string) (author, message string) {
	bodyFile := filepath.Join(repo.Dir, ".git", "body")
	// -b takes off [PATCH 1/2], and keeps a subject's own [ROCm].
	listing, err := gitfiles.Pipe(ctx, repo, strings.TrimLeft(text, "\n"), "mailinfo", "-b", bodyFile, os.DevNull)
	if err != nil {
		return "", ""
	}
	header := map[string]string{}
	for line := range strings.SplitSeq(listing, "\n") {
		key, value, _ := strings.Cut(line, ": ")
		header[key] = value
	}
	if header["Email"] != "" {
		date := CommitTime
		if written, err := mail.ParseDate(header["Date"]); err == nil && written.Unix() >= 0 {
			date = RawDate(written)
		}
		plain := strings.NewReplacer("<", "", ">", "")
		author = fmt.Sprintf("%s <%s> %s", plain.Replace(header["Author"]), plain.Replace(header["Email"]), date)
	}
	if header["Subject"] != "" {
		body, _ := os.ReadFile(bodyFile)
		message = strings.TrimSpace(header["Subject"]+"\n\n"+string(body)) + "\n"
	}
	return author, message
}

// RawDate spells a time as git stores it.
func RawDate(t time.Time) string { return fmt.Sprintf("%d %s", t.Unix(), t.Format("-0700")) }
