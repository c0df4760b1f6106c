package recipe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
	"model-paddle/magefiles/internal/sys/store"
)

// Renew records a tag's hashes in each group's [blobs], and the tag in paddle.toml. It changes only those values,
// and returns the names of the files that it wrote. What each group does to that tag stays as it was.
func (r *Recipe) Renew(ctx context.Context, commit Commit, tag string, date time.Time, facts Facts) ([]string, error) {
	d, err := r.dryRunOn(ctx, commit, facts)
	if err != nil {
		return nil, err
	}
	// [[not_needed]] ignores a file that has its recorded hash, so no hash is recorded for a file that fits one.
	hasSign := map[string]bool{}
	for _, group := range r.Groups {
		for _, sign := range group.NotNeeded {
			hasSign[sign.File] = hasSign[sign.File] || d.hasSign(sign)
		}
	}
	renewed := gitfiles.Files{}
	for _, group := range r.Groups {
		hashes := map[string]string{}
		for path := range group.Blobs {
			if content := d.original[path]; content.Exists() && !hasSign[path] {
				hashes[path] = content.Blob()
			}
		}
		if maps.Equal(hashes, group.Blobs) {
			continue
		}
		text, err := store.ReadText(filepath.Join(r.dir, group.entry))
		if err != nil {
			return nil, err
		}
		text, err = withBlobs(text, group.Blobs, hashes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Join(r.dir, group.entry), err)
		}
		renewed[group.entry] = gitfiles.File{Mode: gitfiles.PlainMode, Text: text}
	}
	if r.Paddle.Tag != tag || !r.Paddle.Date.Equal(date) {
		text := "schema_version = 1\n"
		if path := filepath.Join(r.dir, PaddleFile); store.Exists(path) {
			if text, err = store.ReadText(path); err != nil {
				return nil, err
			}
		}
		text = withValue(withValue(text, "tag", strconv.Quote(tag)), "date", date.Format(time.RFC3339))
		renewed[PaddleFile] = gitfiles.File{Mode: gitfiles.PlainMode, Text: text}
	}
	return slices.Sorted(maps.Keys(renewed)), renewed.Write(r.dir)
}

// withBlobs puts new hashes in a group's text, and removes the lines of the paths that have none.
func withBlobs(text string, old, hashes map[string]string) (string, error) {
	for path, hash := range old {
		line := regexp.MustCompile(`(?m)^([ \t]*["']?` + regexp.QuoteMeta(path) + `["']?[ \t]*=[ \t]*["'])` +
			regexp.QuoteMeta(hash) + `(["'].*\n?)`)
		replacement := ""
		if hashes[path] != "" {
			replacement = "${1}" + hashes[path] + "${2}"
		}
		text = line.ReplaceAllString(text, replacement)
	}
	if group, err := parseGroup(text); err != nil || !maps.Equal(group.Blobs, hashes) {
		return "", errors.New(`its hashes cannot be renewed. Write each as "path" = "hash" on a line of its own ` +
			"below [blobs], then run this again")
	}
	return text, nil
}

// withValue sets a key in a TOML text that has no table.
func withValue(text, key, value string) string {
	line := regexp.MustCompile(`(?m)^[ \t]*["']?` + key + `["']?[ \t]*=[ \t]*([^#\n]*[^#\s])`)
	at := line.FindStringSubmatchIndex(text)
	if at == nil {
		return strings.TrimSuffix(text, "\n") + "\n" + key + " = " + value + "\n"
	}
	return text[:at[2]] + value + text[at[3]:]
}
