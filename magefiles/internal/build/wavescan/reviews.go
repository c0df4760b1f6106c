package wavescan

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"model-paddle/magefiles/internal/sys/store"
)

// reviewsFile is in a folder of its own, since every TOML file beside the series is a group.
const reviewsFile = "reviewed/wave-sites.toml"

// review says why some sites are right. It covers those with the given marks and those that fit the pattern.
type review struct {
	Files   []string       `toml:"files"` // globs, or folders with a final slash
	Reason  string         `toml:"verdict"`
	Marks   []string       `toml:"marks"`
	Pattern *regexp.Regexp `toml:"pattern"`
}

type reviews []review

func loadReviews(file string) (reviews, error) {
	text, err := store.ReadText(file)
	if err != nil {
		return nil, err
	}
	var document struct {
		SchemaVersion int     `toml:"schema_version"`
		Reviews       reviews `toml:"review"`
	}
	meta, err := toml.Decode(text, &document)
	switch {
	case err != nil:
		return nil, err
	case document.SchemaVersion != store.SchemaVersion:
		return nil, fmt.Errorf("schema_version is %d, not %d", document.SchemaVersion, store.SchemaVersion)
	case len(meta.Undecoded()) > 0:
		return nil, fmt.Errorf("unknown key %s", meta.Undecoded()[0])
	}
	for i, r := range document.Reviews {
		if err := r.validate(); err != nil {
			return nil, fmt.Errorf("review %d: %w", i+1, err)
		}
	}
	return document.Reviews, nil
}

func (r review) validate() error {
	if len(r.Files) == 0 || r.Reason == "" || len(r.Marks) == 0 && r.Pattern == nil {
		return errors.New("it needs files, a verdict, and marks or a pattern")
	}
	for _, glob := range r.Files {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("%q: %w", glob, err)
		}
	}
	return nil
}

func (list reviews) cover(site Site) bool {
	return slices.ContainsFunc(list, func(r review) bool {
		fitsPattern := r.Pattern != nil && r.Pattern.MatchString(site.Text)
		return r.names(site.File) && (fitsPattern || slices.Contains(r.Marks, site.mark()))
	})
}

func (r review) names(file string) bool {
	return slices.ContainsFunc(r.Files, func(glob string) bool {
		matches, _ := path.Match(glob, file) // validate has seen the glob
		return matches || strings.HasSuffix(glob, "/") && strings.HasPrefix(file, glob)
	})
}
