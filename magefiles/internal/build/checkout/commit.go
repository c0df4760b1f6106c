package recipe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/git"
)

// commit writes the steps as commits on base, and returns the last. Equal steps give equal hashes.
func (s scratch) commit(ctx context.Context, base string, steps []step) (string, error) {
	if len(steps) == 0 {
		return base, nil
	}
	var stream strings.Builder
	data := func(text string) { fmt.Fprintf(&stream, "data %d\n%s\n", len(text), text) }
	for i, step := range steps {
		committer := fmt.Sprintf("%s <%s> %s", git.Name, git.Email, commitTime)
		fmt.Fprintf(&stream, "commit refs/heads/recipe\nauthor %s\ncommitter %s\n", cmp.Or(step.author, committer), committer)
		data(step.message)
		if i == 0 {
			fmt.Fprintf(&stream, "from %s\n", base)
		}
		for _, path := range slices.Sorted(maps.Keys(step.changes)) {
			if content := step.changes[path]; content.exists() {
				fmt.Fprintf(&stream, "M %s inline %s\n", content.mode, path)
				data(content.text)
			} else {
				fmt.Fprintf(&stream, "D %s\n", path)
			}
		}
	}
	if _, err := pipe(ctx, s, stream.String(), "fast-import", "--quiet"); err != nil {
		return "", err
	}
	return s.Command("rev-parse", "refs/heads/recipe").Output(ctx)
}

// commitTime is 2026-01-01 in git's raw form.
const commitTime = "1767225600 +0000"

func (g Group) message() string {
	return fmt.Sprintf("%s\n\n%s\n\nLevel: %s\nEvidence: %s\n", g.Name, wrap(g.Reason), g.Level, g.Evidence)
}

func wrap(text string) string {
	const width = 72
	var lines []string
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
