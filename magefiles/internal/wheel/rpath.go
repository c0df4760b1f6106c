package wheel

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"model-paddle/magefiles/internal/sys/run"
)

// portableRPath matches entries that mean the same on the user's machine: the library's own folder, the system's and ROCm's.
var portableRPath = regexp.MustCompile(`^(\$ORIGIN|\$\{ORIGIN\}|(/usr(/local)?)?/lib(32|64)?|/usr/local/(cuda|rocm)[^/]*|/opt/(rocm|amdgpu|dtk)[^/]*)(/|$)`)

// splitRPaths sorts a library's search path. Any other folder is the builder's, and a relative or empty
// entry would load libraries from wherever the user happens to stand.
func splitRPaths(entries []string, buildDir string) (kept, leaking []string) {
	for _, entry := range entries {
		clean := entry
		if path.IsAbs(entry) {
			clean = path.Clean(entry)
		}
		inBuild := buildDir != "" && strings.HasPrefix(clean+"/", path.Clean(buildDir)+"/")
		if inBuild || !portableRPath.MatchString(clean) {
			leaking = append(leaking, entry)
		} else {
			kept = appendNew(kept, entry)
		}
	}
	return kept, leaking
}

// setRPath leaves the file with these entries alone, under the tag that it used.
func setRPath(ctx context.Context, patchelf, file string, entries []string, runPath bool) error {
	// Setting a path blots out the old one's text, which removing it does not.
	steps := [][]string{{"--set-rpath", strings.Join(entries, ":"), file}}
	if !runPath {
		steps[0] = append([]string{"--force-rpath"}, steps[0]...)
	}
	if len(entries) == 0 {
		steps = append(steps, []string{"--remove-rpath", file})
	}
	for _, args := range steps {
		if err := run.Command(patchelf, args...).Run(ctx); err != nil {
			return fmt.Errorf("cannot change the RPATH: %w. Run `go tool mage prepare`, which installs patchelf", err)
		}
	}
	return nil
}
