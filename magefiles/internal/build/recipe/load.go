package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"model-paddle/magefiles/internal/sys/store"
)

// Load reads the series in dir and every group that it lists.
func Load(dir string) (*Recipe, error) {
	series := filepath.Join(dir, "series")
	text, err := store.ReadText(series)
	if err != nil {
		return nil, fmt.Errorf("cannot read the recipe: %w. Run this from model-paddle's top folder", err)
	}
	recipe := &Recipe{dir: dir}
	if recipe.Paddle, err = LoadPaddle(dir); err != nil {
		return nil, err
	}
	for i, line := range strings.Split(text, "\n") {
		entry, _, _ := strings.Cut(line, "#")
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		if err := recipe.add(entry); err != nil {
			return nil, fmt.Errorf("%s:%d: %w. See patches/README.md", series, i+1, err)
		}
	}
	if len(recipe.Groups) == 0 {
		return nil, fmt.Errorf("%s lists no group. Run `git checkout patches/series` to restore it", series)
	}
	return recipe, nil
}

// localName is the path within patches/ of a file that the series or a group names.
func localName(name string) (string, error) {
	// A shell's completion and `git format-patch -o patches` both give the folder's name too.
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./"), "patches/")
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside patches/. Copy it there and give its name", name)
	}
	return name, nil
}

func (r *Recipe) add(entry string) error {
	entry, err := localName(entry)
	if err != nil {
		return err
	}
	load, extension := loadDiff, filepath.Ext(entry)
	if !slices.Contains([]string{".patch", ".diff"}, strings.ToLower(extension)) {
		load, extension = loadGroup, ".toml"
		entry = strings.TrimSuffix(entry, extension) + extension
	}
	group, err := load(r.dir, entry)
	if err != nil {
		return fmt.Errorf("%s: %w", entry, err)
	}
	group.Name, group.entry = strings.TrimSuffix(filepath.Base(entry), extension), entry
	if r.has(group.Name) {
		return fmt.Errorf("%s is listed twice. Remove one", group.Name)
	}
	for _, need := range group.Needs {
		if !slices.Contains(r.names(), need) {
			return fmt.Errorf("%s needs %s, which the series must list before it", group.Name, need)
		}
	}
	r.Groups = append(r.Groups, group)
	return nil
}

func (r *Recipe) has(name string) bool { return listed(r.names(), name) }

func (r *Recipe) names() []string {
	var names []string
	for _, group := range r.Groups {
		names = append(names, group.Name)
	}
	return names
}

func loadGroup(dir, entry string) (Group, error) {
	text, err := store.ReadText(filepath.Join(dir, entry))
	if err != nil {
		return Group{}, err
	}
	group, err := parseGroup(text)
	if err != nil {
		return group, err
	}
	if group.Patch != "" {
		if group.Patch, err = localName(group.Patch); err != nil {
			return group, err
		}
		if err := group.readDiff(filepath.Join(dir, group.Patch)); err != nil {
			return group, fmt.Errorf("%s: %w", group.Patch, err)
		}
	}
	for path := range group.Blobs {
		if !slices.Contains(group.Paths(), path) {
			return group, fmt.Errorf("[blobs] names %s, which no edit changes", path)
		}
	}
	for i := range group.Adds {
		add := &group.Adds[i]
		add.Text, err = store.ReadText(filepath.Join(dir, "files", add.From))
		if errors.Is(err, fs.ErrNotExist) {
			return group, fmt.Errorf("patches/files has no %s", add.From)
		}
		if err = cmp.Or(err, checkValues(add.Text)); err != nil {
			return group, fmt.Errorf("files/%s: %w", add.From, err)
		}
	}
	return group, nil
}

func parseGroup(text string) (Group, error) {
	var group Group
	if err := decodeTOML(text, &group, &group.SchemaVersion); err != nil {
		return group, err
	}
	for i := range group.Edits {
		if edit := &group.Edits[i]; edit.File != "" {
			edit.Files = append(edit.Files, edit.File)
		}
	}
	group.Reason, group.Note = oneLine(group.Reason), oneLine(group.Note)
	return group, group.validate()
}

// decodeTOML refuses unknown keys. version points into document: a newer one explains any other error.
func decodeTOML(text string, document any, version *int) error {
	meta, err := toml.Decode(text, document)
	if *version > store.SchemaVersion {
		return fmt.Errorf("schema_version %d is from a newer model-paddle. Run `git pull`", *version)
	}
	if err == nil && len(meta.Undecoded()) > 0 {
		return fmt.Errorf("unknown key %q", meta.Undecoded()[0].String())
	}
	return err
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// PaddleFile is the one TOML file in patches/ that is no group.
const PaddleFile = "paddle.toml"

// Paddle is patches/paddle.toml: what is known about the Paddle that the recipe is written for.
type Paddle struct {
	SchemaVersion int `toml:"schema_version"`
	// Tag is the tag whose files the groups' [blobs] record, and Date is that of its commit.
	Tag  string    `toml:"tag"`
	Date time.Time `toml:"date"`
	// Wheel is the file name of that version's CPU wheel, from which the stand-in takes its headers.
	Wheel       string `toml:"wheel"`
	WheelSHA256 string `toml:"wheel_sha256"`

	SkippedSubmodules []string `toml:"skipped_submodules"`
	UnusedSubmodules  []string `toml:"unused_submodules"`
}

// LoadPaddle gives the zero value for a recipe that has no such file.
func LoadPaddle(dir string) (Paddle, error) {
	var paddle Paddle
	path := filepath.Join(dir, PaddleFile)
	text, err := store.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return paddle, nil
	}
	if err != nil {
		return paddle, err
	}
	if err := decodeTOML(text, &paddle, &paddle.SchemaVersion); err != nil {
		return paddle, fmt.Errorf("%s: %w. See patches/README.md", path, err)
	}
	return paddle, nil
}
