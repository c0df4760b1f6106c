package build

import (
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/git"
	"model-paddle/magefiles/internal/run"
)

// PatchedObjects lists the objects of patched files, and then of files that directly include a patched
// kernel header. Built first, they show a wrong edit in minutes. FindHIP's objects are known to Ninja alone.
func (p *Project) PatchedObjects(ctx context.Context) ([]string, error) {
	patched := slices.Sorted(maps.Keys(p.Groups))
	includers, err := p.includers(ctx, patched)
	if err != nil {
		return nil, err
	}
	listing, err := run.Cmd{Name: "ninja", Args: []string{"-t", "targets", "all"}, Dir: p.Tree.Build(), Env: p.Env}.Output(ctx)
	if err != nil {
		return nil, err
	}
	objects := map[string][]string{}
	for line := range strings.Lines(listing) {
		object, _, _ := strings.Cut(line, ": ")
		if source := sourceOf(object); source != "" {
			objects[source] = append(objects[source], object)
		}
	}
	var chosen []string
	for _, source := range slices.Concat(patched, includers) {
		chosen = append(chosen, objects[source]...)
		delete(objects, source)
	}
	return chosen, nil
}

func (p *Project) includers(ctx context.Context, patched []string) ([]string, error) {
	var patterns []string
	for _, file := range patched {
		if strings.HasPrefix(file, "paddle/phi/kernels/") && strings.HasSuffix(file, ".h") {
			patterns = append(patterns, "-e", `#include "`+file+`"`)
		}
	}
	if len(patterns) == 0 {
		return nil, nil
	}
	out, err := git.Repo(p.Tree.Source()).Output(ctx, slices.Concat([]string{"grep", "-l", "-F"}, patterns, []string{"--", "*.cu", "*.cc"})...)
	if failure, ok := errors.AsType[*run.Error](err); ok && failure.ExitCode == 1 {
		return nil, nil // no match
	}
	return strings.Split(out, "\n"), err
}

var objectPath = regexp.MustCompile(`^((?:[^/].*/)?)CMakeFiles/([^/]+)\.dir/(.+)\.o$`)

// sourceOf undoes CMake's and FindHIP's naming of objects. It gives "" for any other target.
func sourceOf(object string) string {
	match := objectPath.FindStringSubmatch(object)
	if match == nil {
		return ""
	}
	dir, name := path.Split(match[3])
	dir = strings.ReplaceAll("/"+dir, "/__", "/..")
	return path.Join(match[1], "."+dir, strings.TrimPrefix(name, match[2]+"_generated_"))
}

var missingHeader = regexp.MustCompile(`fatal error: '?(paddle/[\w./-]+)'?(?: file not found|: No such file)`)

// NeedsGenerator reports whether a failure is only that a header of Paddle's is not there. Paddle does not
// declare every such dependency, so a file built ahead of its turn may fail and still be sound.
func NeedsGenerator(err error) bool {
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return false
	}
	for _, finding := range failure.Diagnosis.Findings {
		if !missingHeader.MatchString(finding.Line) {
			return false
		}
	}
	return len(failure.Diagnosis.Findings) > 0
}
