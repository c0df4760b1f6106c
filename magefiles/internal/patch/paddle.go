package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/BurntSushi/toml"

	"model-paddle/magefiles/internal/store"
)

// Paddle is patches/paddle.toml: what is known about the Paddle that the recipe is written for.
type Paddle struct {
	SchemaVersion     int      `toml:"schema_version"`
	SkippedSubmodules []string `toml:"skipped_submodules"`
	UnusedSubmodules  []string `toml:"unused_submodules"`
}

// loadPaddle gives the zero value for a recipe that has no such file.
func loadPaddle(dir string) (Paddle, error) {
	var paddle Paddle
	path := filepath.Join(dir, "paddle.toml")
	text, err := store.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return paddle, nil
	}
	if err != nil {
		return paddle, err
	}
	meta, err := toml.Decode(text, &paddle)
	if err == nil && len(meta.Undecoded()) > 0 {
		err = fmt.Errorf("unknown key %q", meta.Undecoded()[0].String())
	}
	if err != nil {
		return paddle, fmt.Errorf("%s: %w. See patches/README.md", path, err)
	}
	return paddle, nil
}
