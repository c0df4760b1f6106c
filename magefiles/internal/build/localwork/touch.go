package localwork

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"
)

// Uncompiled lists the paths whose content may not be what the build folder's objects were made from.
func (t *Tree) Uncompiled(work Work) []string {
	contents := maps.Clone(work.Files)
	for name := range t.record.Compiled {
		if _, isWork := contents[name]; !isWork {
			contents[name] = digest(t.path(name)) // the work was taken back, or the recipe now holds it
		}
	}
	maps.DeleteFunc(contents, func(name, content string) bool { return t.record.Compiled[name] == content })
	return slices.Sorted(maps.Keys(contents))
}

// Touch dates those paths now, since Ninja goes by time alone and `cp -p` or `mv` gives a changed file an old one.
func (t *Tree) Touch(work Work) error {
	now := time.Now()
	for _, name := range t.Uncompiled(work) {
		if err := os.Chtimes(t.path(name), now, now); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	t.record.Compiled = maps.Clone(work.Files)
	return t.save()
}
