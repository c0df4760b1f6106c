package recipe

import (
	"context"
	"fmt"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"time"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
)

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
