package recipe

import (
	"context"
	"fmt"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// readMail gives the author and the message of one mail of `git format-patch`, in the form that a commit holds them.
// A plain diff has neither, and a header that git cannot read does not keep the change out.
func readMail(ctx context.Context, repo scratch, text string) (author, message string) {
	bodyFile := filepath.Join(repo.dir, ".git", "body")
	// -b takes off [PATCH 1/2], and keeps a subject's own [ROCm].
	listing, err := pipe(ctx, repo, strings.TrimLeft(text, "\n"), "mailinfo", "-b", bodyFile, os.DevNull)
	if err != nil {
		return "", ""
	}
	header := map[string]string{}
	for line := range strings.SplitSeq(listing, "\n") {
		key, value, _ := strings.Cut(line, ": ")
		header[key] = value
	}
	if header["Email"] != "" {
		date := commitTime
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
