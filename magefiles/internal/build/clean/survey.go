// Package clean shows what the cache holds and frees parts of it. It removes only folders that the tool made.
package clean

import (
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/cache"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/sys/ui"
	"model-paddle/magefiles/internal/wheel/wheelhouse"
)

// kind is what a folder of the cache is for.
type kind string

const (
	workTree kind = "work tree"
	mirrors  kind = "git mirrors"
	wheel    kind = "wheel"
	lab      kind = "Debian root"
	scratch  kind = "made again when needed"
	foreign  kind = "not made by model-paddle"
)

type item struct {
	dir  string
	kind kind
}

// survey lists a cache's folders, a rehearsal's included.
func survey(root string) []item {
	var items []item
	add := func(dir string, k kind) {
		if !cache.Owns(dir) {
			k = foreign
		}
		items = append(items, item{dir, k})
	}
	for _, dir := range folders(root) {
		switch name := filepath.Base(dir); {
		case name == cache.Work:
			for _, tree := range folders(dir) {
				add(tree, workTree)
			}
		case dir == wheelhouse.Dir(root):
			for _, entry := range folders(dir) {
				add(entry, wheel)
			}
		case name == cache.Rehearsal && cache.Owns(dir):
			items = append(items, survey(dir)...)
		case name == cache.Sources:
			add(dir, mirrors)
		case store.Exists(filepath.Join(dir, ".model-paddle-lab")):
			items = append(items, item{dir, lab})
		default:
			add(dir, scratch)
		}
	}
	return items
}

// folders leaves out links, so that nothing outside the cache is ever listed or removed.
func folders(parent string) []string {
	var dirs []string
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

// Show lists what the cache holds.
func Show(root string, out *ui.Printer) {
	items := survey(root)
	if len(items) == 0 {
		out.Info("%s holds nothing.", root)
		return
	}
	out.Step("%s", root)
	var total int64
	for _, item := range items {
		name, _ := filepath.Rel(root, item.dir)
		// Somebody else's folder could be of any size, and none of it can be freed.
		if item.kind == foreign {
			out.Info("%10s  %s (%s)", "-", name, item.kind)
			continue
		}
		bytes, what := cache.Size(item.dir), string(item.kind)
		if item.kind == workTree {
			what += ", " + ui.Size(cache.Size(cache.Tree(item.dir).Build())) + " of it the build"
		}
		total += bytes
		out.Info("%10s  %s (%s)", ui.Size(bytes), name, what)
	}
	out.Info("%10s  in all\nTo free some, run `go tool mage clean` with -build, -sources or -all. Wheels and your edits are kept.", ui.Size(total))
}
