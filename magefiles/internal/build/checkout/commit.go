package checkout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/build/recipe"
	"model-paddle/magefiles/internal/build/recipe/gitfiles"
	"model-paddle/magefiles/internal/sys/git"
)

// commitAll writes the changes as commits on base, and returns the last. Equal changes give equal hashes.
func commitAll(ctx context.Context, s gitfiles.Scratch, base string, changes []recipe.Change) (string, error) {
	if len(changes) == 0 {
		return base, nil
	}
	var stream strings.Builder
	data := func(text string) { fmt.Fprintf(&stream, "data %d\n%s\n", len(text), text) }
	for i, change := range changes {
		committer := fmt.Sprintf("%s <%s> %s", git.Name, git.Email, recipe.CommitTime)
		author := cmp.Or(change.Author, committer)
		fmt.Fprintf(&stream, "commit refs/heads/recipe\nauthor %s\ncommitter %s\n", author, committer)
		data(change.Message)
		if i == 0 {
			fmt.Fprintf(&stream, "from %s\n", base)
		}
		for _, path := range slices.Sorted(maps.Keys(change.Files)) {
			if content := change.Files[path]; content.Exists() {
				fmt.Fprintf(&stream, "M %s inline %s\n", content.Mode, path)
				data(content.Text)
			} else {
				fmt.Fprintf(&stream, "D %s\n", path)
			}
		}
	}
	if _, err := gitfiles.Pipe(ctx, s, stream.String(), "fast-import", "--quiet"); err != nil {
		return "", err
	}
	return s.Command("rev-parse", "refs/heads/recipe").Output(ctx)
}
