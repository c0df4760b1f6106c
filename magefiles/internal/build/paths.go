package build

import (
	"fmt"
	"path/filepath"
	"regexp"
)

var unsafeInPath = regexp.MustCompile(`[^A-Za-z0-9._/@+-]`)

// checkPath refuses a folder that Paddle's build would trip over an hour in: it puts paths, unquoted,
// into shell commands, linker options and CMake lists.
func checkPath(key, path string) error {
	if path == "" {
		return nil
	}
	path = realPath(path)
	if character := unsafeInPath.FindString(path); character != "" {
		return fmt.Errorf("%s leads to %q, and Paddle's build cannot take %q in a path. "+
			"Set %[1]s in local.env to a place named with ASCII letters, digits and . _ - only", key, path, character)
	}
	return nil
}

// misleadsPackaging matches what Paddle's setup.py cannot take in the path of its source. It uses that path as
// a regular expression, and looks for these two words in it to tell where a header belongs.
var misleadsPackaging = regexp.MustCompile(`\+|third_party|pb\.h`)

// CheckCachePath refuses a cache in which a build would fail, or would end with a wheel that has no headers.
func CheckCachePath(cacheDir string) error {
	if err := checkPath("MODEL_PADDLE_CACHE", cacheDir); err != nil {
		return err
	}
	if part := misleadsPackaging.FindString(realPath(cacheDir)); part != "" {
		return fmt.Errorf("MODEL_PADDLE_CACHE leads to %q, and Paddle's packaging cannot take %q in a path. "+
			"To build, set MODEL_PADDLE_CACHE in local.env to a folder without it", realPath(cacheDir), part)
	}
	return nil
}

// realPath resolves the links in a path that may not exist yet, as CMake and the compiler will.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
