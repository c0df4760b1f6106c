package recipe

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"model-paddle/magefiles/internal/sys/store"
)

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
