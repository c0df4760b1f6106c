// Package wavescan finds code in a Paddle tree that depends on the number of lanes in a wave and that the recipe
// has not reviewed. docs/wave-size.md describes the scan.
package wavescan

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/self"
)

// Scan lists the unreviewed sites below tree's paddle folder, in the order of their paths.
func Scan(ctx context.Context, tree, patchesDir string) ([]Site, error) {
	reviews, err := loadReviews(filepath.Join(patchesDir, reviewsFile))
	if err != nil {
		return nil, err
	}
	sites, err := allSites(ctx, tree)
	return slices.DeleteFunc(sites, reviews.cover), err
}

func allSites(ctx context.Context, tree string) ([]Site, error) {
	var sites []Site
	files := os.DirFS(tree)
	err := fs.WalkDir(files, "paddle", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("cannot scan %s for wave-size code (%w). Run %s", tree, err, self.Command("prepare"))
		case entry.IsDir() && entry.Name() == "third_party":
			return fs.SkipDir
		case !entry.Type().IsRegular() || !isSource(name):
			return ctx.Err()
		}
		source, err := fs.ReadFile(files, name)
		sites = append(sites, findSites(name, string(source))...)
		return err
	})
	return sites, err
}

func isSource(name string) bool {
	return slices.Contains(strings.Fields(".cu .cuh .kps .hip .h .hpp .inl .cc .cpp"), path.Ext(name))
}
