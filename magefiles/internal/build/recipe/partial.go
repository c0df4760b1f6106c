package recipe

import (
	"context"
	"slices"
	"strings"
)

// ImitationsFile, at the top of a partial tree, lists the files that only imitate Paddle's, one on each line.
const ImitationsFile = "IMITATIONS"

func (p *plan) noteImitations() {
	p.unlike = map[string]string{}
	for path := range strings.SplitSeq(p.original[ImitationsFile].text, "\n") {
		p.unlike[path] = "the stand-in only imitates " + path
	}
}

// doubt says why a partial tree's file is no test of a change to Paddle's, or is "" if it is one.
func (p *plan) doubt(path string) string {
	if why := p.unlike[path]; why != "" || p.current(path).exists() {
		return why
	}
	return "the stand-in has no " + path
}

// doubtful keeps the paths of which there is a doubt.
func (p *plan) doubtful(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return p.doubt(path) == "" })
}

// excuseEdits leaves a TOML group untried if it fails, or finds nothing to do, only for doubtful files.
func (p *plan) excuseEdits(group Group, result *Result) {
	var causes []string
	for _, miss := range result.Misses {
		causes = append(causes, miss.File)
	}
	if len(causes) == 0 && result.Status == NotNeeded {
		for _, edit := range group.Edits {
			causes = append(causes, edit.Files...)
		}
	}
	result.Misses = slices.DeleteFunc(result.Misses, func(miss Miss) bool { return p.doubt(miss.File) != "" })
	if causes = p.doubtful(causes); len(causes) > 0 && len(result.Misses) == 0 {
		p.leaveUntried(group, result, p.doubt(causes[0]))
	}
}

// excuseDiff leaves an ordinary patch untried if it fails, and fits once the doubtful files are left out.
func (p *plan) excuseDiff(ctx context.Context, group Group, result *Result) error {
	doubtful := p.doubtful(group.Paths())
	if len(result.Misses) == 0 || len(doubtful) == 0 {
		return nil
	}
	cause := doubtful[max(0, slices.Index(doubtful, result.Misses[0].File))]
	result.Misses = nil
	_, err := p.applyDiff(ctx, group, result, doubtful...)
	if len(result.Misses) == 0 {
		p.leaveUntried(group, result, p.doubt(cause))
	}
	return err
}

func (p *plan) leaveUntried(group Group, result *Result, why string) {
	result.Status, result.Untried, result.Detail = NotNeeded, true, "not tried: "+why
	// A later patch may have been made on top of this one.
	for _, path := range group.Paths() {
		if p.doubt(path) == "" {
			p.unlike[path] = path + " lacks the change of " + group.Name
		}
	}
}
