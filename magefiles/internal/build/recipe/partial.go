package recipe

import (
	"context"
	"slices"
	"strings"
)

// ImitationsFile, at the top of a partial tree, lists the files that only imitate Paddle's, one on each line.
const ImitationsFile = "IMITATIONS"

func (d *dryRun) noteImitations() {
	d.differs = map[string]string{}
	for path := range strings.SplitSeq(d.original[ImitationsFile].Text, "\n") {
		d.differs[path] = "the stand-in only imitates " + path
	}
}

// whyUntestable says why a change to Paddle's file cannot be tested on this partial tree, or is "" if it can.
func (d *dryRun) whyUntestable(path string) string {
	if why := d.differs[path]; why != "" || d.current(path).Exists() {
		return why
	}
	return "the stand-in has no " + path
}

// untestable keeps the paths on which a change cannot be tested.
func (d *dryRun) untestable(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return d.whyUntestable(path) == "" })
}

// skipUntestableEdits leaves a TOML group untried if it fails, or finds nothing to do, only for untestable files.
func (d *dryRun) skipUntestableEdits(group Group, result *Result) {
	var causes []string
	for _, miss := range result.Misses {
		causes = append(causes, miss.File)
	}
	if len(causes) == 0 && result.Status == NotNeeded {
		for _, edit := range group.Edits {
			causes = append(causes, edit.Files...)
		}
	}
	result.Misses = slices.DeleteFunc(result.Misses, func(miss Miss) bool { return d.whyUntestable(miss.File) != "" })
	causes = d.untestable(causes)
	if len(causes) > 0 && len(result.Misses) == 0 {
		d.leaveUntried(group, result, d.whyUntestable(causes[0]))
	}
}

// skipUntestableDiff leaves an ordinary patch untried if it fails, and fits once the untestable files are left out.
func (d *dryRun) skipUntestableDiff(ctx context.Context, group Group, result *Result) error {
	untestable := d.untestable(group.Paths())
	if len(result.Misses) == 0 || len(untestable) == 0 {
		return nil
	}
	cause := result.Misses[0].File
	if !slices.Contains(untestable, cause) {
		cause = untestable[0]
	}
	result.Misses = nil
	_, err := d.applyDiff(ctx, group, result, untestable...)
	if len(result.Misses) == 0 {
		d.leaveUntried(group, result, d.whyUntestable(cause))
	}
	return err
}

func (d *dryRun) leaveUntried(group Group, result *Result, why string) {
	result.Status, result.Untried, result.Detail = NotNeeded, true, "not tried: "+why
	// A later patch may have been made on top of this one.
	for _, path := range group.Paths() {
		if d.whyUntestable(path) == "" {
			d.differs[path] = path + " lacks the change of " + group.Name
		}
	}
}
