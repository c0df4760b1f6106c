package wheel

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/self"
)

// portableRPath matches entries that are the same on any machine: the library's folder, the system's and ROCm's.
var portableRPath = regexp.MustCompile(`^(\$ORIGIN|\$\{ORIGIN\}|(/usr(/local)?)?/lib(32|64)?|` +
	`/usr/local/(cuda|rocm)[^/]*|/opt/(rocm|amdgpu|dtk)[^/]*)(/|$)`)

// splitRPaths separates a library's portable search paths from the rest. An absolute one of those is the builder's,
// and a relative or empty one would load libraries from the user's current folder.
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

// setRPath replaces the file's search path, and keeps it in DT_RUNPATH or DT_RPATH as before.
func setRPath(ctx context.Context, patchelf, file string, entries []string, runPath bool) error {
	// Setting a path overwrites the old one's text, which removing it does not.
	steps := [][]string{{"--set-rpath", strings.Join(entries, ":"), file}}
	if !runPath {
		steps[0] = append([]string{"--force-rpath"}, steps[0]...)
	}
	if len(entries) == 0 {
		steps = append(steps, []string{"--remove-rpath", file})
	}
	for _, args := range steps {
		if err := run.Command(patchelf, args...).Run(ctx); err != nil {
			return fmt.Errorf("cannot change the RPATH: %w. Run %s, which installs patchelf",
				err, self.Command("prepare"))
		}
	}
	return nil
}
