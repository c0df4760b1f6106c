package patch

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"model-paddle/magefiles/internal/store"
)

var (
	diffHeader = regexp.MustCompile(`(?m)^(diff --git |--- \S.*\n\+\+\+ \S)`)
	gitHeader  = regexp.MustCompile(`(?m)^diff --git (\S+) (\S+)$`)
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
