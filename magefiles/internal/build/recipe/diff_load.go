package recipe

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
	"model-paddle/magefiles/internal/sys/redact"
	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

var (
	diffHeader = regexp.MustCompile(`(?m)^(diff --git |--- \S.*\n\+\+\+ \S)`)
	gitHeader  = regexp.MustCompile(`(?m)^diff --git (\S+) (\S+)$`)
	subject    = regexp.MustCompile(`(?m)^Subject: (?:\[[^\]]*\] *)?(.*(?:\n .*)*)`)
	mailHeader = regexp.MustCompile(`(?m)^From [0-9a-f]{40} Mon Sep 17 00:00:00 2001$`)
	gitlink    = regexp.MustCompile(`(?m)^(index \S+|(new|deleted) file mode) ` + gitfiles.SubmoduleMode + `$`)

	// No line of a plain patch starts with an escape code, even if the patched file's own lines do.
	colouredHunk = regexp.MustCompile(`(?m)^(\x1b\[[\d;]*m)+(@@ |diff --git )`)
)

// loadDiff reads an ordinary patch as a required group.
func loadDiff(dir, entry string) (Group, error) {
	group := Group{Level: Required, Evidence: "unconfirmed", Reason: "An ordinary patch."}
	err := group.readDiff(filepath.Join(dir, entry))
	if match := subject.FindStringSubmatch(group.Diff); match != nil {
		group.Reason = oneLine(match[1])
	}
	return group, err
}

// readDiff gives the group the patch in a file.
func (g *Group) readDiff(path string) (err error) {
	if g.Diff, err = diffText(path); err != nil {
		return err
	}
	repo, err := gitfiles.NewScratch("")
	if err != nil {
		return err
	}
	defer repo.Remove()
	g.diffPaths, err = diffPaths(context.Background(), repo, g.Diff)
	if _, refused := errors.AsType[*run.Error](err); refused {
		// A patch that git cannot read is reported later as a mismatch, so its level and PATCHES_SKIP still count.
		return nil
	}
	return err
}

func diffText(path string) (string, error) {
	const limit = 16 << 20
	source, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(store.Decode(source), limit+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", errors.New("it is over the limit of 16 MiB. Split it")
	}
	if colouredHunk.Match(data) {
		data = redact.StripEscapes(data)
	}
	text := string(data)
	// Only a patch saved with CRLF throughout loses them: otherwise they are the patched file's own.
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	switch {
	case !diffHeader.MatchString(text):
		return "", errors.New("it holds no diff. Make it with `git format-patch`")
	case gitlink.MatchString(text):
		return "", errors.New("it moves a submodule, which a patch cannot do here. Remove that part")
	}
	return strings.TrimSuffix(text, "\n") + "\n", nil
}
