package patch

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/run"
	"model-paddle/magefiles/internal/store"
)

var (
	diffHeader = regexp.MustCompile(`(?m)^(diff --git |--- \S.*\n\+\+\+ \S)`)
	subject    = regexp.MustCompile(`(?m)^Subject: (?:\[[^\]]*\] *)?(.*(?:\n .*)*)`)
	mailHeader = regexp.MustCompile(`(?m)^From [0-9a-f]{40} Mon Sep 17 00:00:00 2001$`)
	gitlink    = regexp.MustCompile(`(?m)^(index \S+|(new|deleted) file mode) ` + submoduleMode + `$`)
)

// loadDiff reads an ordinary patch as a required group.
func loadDiff(dir, entry string) (Group, error) {
	const limit = 16 << 20
	source, err := os.Open(filepath.Join(dir, entry))
	if err != nil {
		return Group{}, err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(store.Decode(source), limit+1))
	if err != nil {
		return Group{}, err
	}
	if len(data) > limit {
		return Group{}, errors.New("it is over the limit of 16 MiB. Split it")
	}
	text := string(data)
	// Only a patch saved with CRLF throughout loses them: otherwise they are the patched file's own.
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	switch {
	case !diffHeader.MatchString(text):
		return Group{}, errors.New("it holds no diff. Make it with `git format-patch`")
	case gitlink.MatchString(text):
		return Group{}, errors.New("it moves a submodule, which a patch cannot do here. Remove that part")
	}
	group := Group{Diff: strings.TrimSuffix(text, "\n") + "\n", Level: Required, Evidence: "unconfirmed", Reason: "An ordinary patch."}
	if match := subject.FindStringSubmatch(text); match != nil {
		group.Reason = oneLine(match[1])
	}
	return group, nil
}

// applyDiff has git apply an ordinary patch, three-way, to copies of the files that it names.
func (p *plan) applyDiff(ctx context.Context, group Group, result *Result) (files, error) {
	repo, err := newScratch(p.objects)
	if err != nil {
		return nil, err
	}
	defer repo.remove()
	changes, err := p.merge(ctx, repo, group.Diff)
	var refusal *run.Error
	switch {
	case errors.As(err, &refusal):
		result.Misses = []Miss{diffMiss(group, refusal.Stderr)}
	case err != nil:
		return nil, err
	case len(changes) == 0:
		result.Status = AlreadyApplied
	default:
		result.Status = Applies
	}
	return changes, nil
}

func (p *plan) merge(ctx context.Context, repo scratch, diff string) (files, error) {
	paths, err := diffPaths(ctx, repo, diff)
	if err == nil {
		err = p.fetch(paths)
	}
	if err != nil {
		return nil, err
	}
	before := files{}
	for _, path := range paths {
		before[path] = p.current(path)
	}
	if err := before.write(repo.dir); err != nil {
		return nil, err
	}
	if err := repo.Command("add", "--force", "--all").Run(ctx); err != nil {
		return nil, err
	}
	// A pull request's .patch is a row of mails, each of which builds on the one before.
	mails := slices.DeleteFunc(mailHeader.Split(diff, -1), func(mail string) bool { return !diffHeader.MatchString(mail) })
	if reverses(ctx, repo, mails) {
		return nil, nil
	}
	for _, mail := range mails {
		if _, err := pipe(ctx, repo, mail, "apply", "--3way", "--whitespace=nowarn"); err != nil {
			return nil, err
		}
	}
	after, err := readFolder(repo.dir)(paths)
	maps.DeleteFunc(after, func(path string, content file) bool { return content == before[path] })
	return after, err
}

// reverses reports whether the files already hold the mails' changes. It leaves them as they were.
func reverses(ctx context.Context, repo scratch, mails []string) bool {
	tree, err := repo.Command("write-tree").Output(ctx)
	for _, mail := range slices.Backward(mails) {
		if err == nil {
			_, err = pipe(ctx, repo, mail, "apply", "--index", "--reverse", "--whitespace=nowarn")
		}
	}
	return errors.Join(err, repo.Command("read-tree", "--reset", "-u", tree).Run(ctx)) == nil
}

// diffPaths lists the files that a patch names. Only its reverse shows the old name of a renamed one.
func diffPaths(ctx context.Context, repo scratch, diff string) ([]string, error) {
	var paths []string
	for _, direction := range []string{"--no-reverse", "--reverse"} {
		listing, err := pipe(ctx, repo, diff, "apply", "--numstat", "-z", direction)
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
