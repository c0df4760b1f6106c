package patch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/store"
)

// plan works the recipe through in memory, so that nothing is written unless all of it is known to fit.
type plan struct {
	facts  Facts
	values values
	read   reader
	// objects is the source's git object folder, which a three-way merge reads; "" for plain files.
	objects string
	// partial passes over the edits to absent files.
	partial bool

	blobs             map[string]string // of every group
	original, changed files
	steps             []step
	report            Report
}

// step is one group's change: a commit to be.
type step struct {
	group   Group
	changes files
}

func (p *plan) run(ctx context.Context, recipe *Recipe, groups []Group) (err error) {
	if err := recipe.CheckNames(p.facts); err != nil {
		return err
	}
	if p.values, err = p.facts.values(); err != nil {
		return err
	}
	p.blobs, p.original, p.changed = map[string]string{}, files{}, files{}
	for _, group := range recipe.Groups {
		maps.Copy(p.blobs, group.Blobs)
	}
	p.report = Report{SchemaVersion: store.SchemaVersion, Warnings: []string{}}
	var paths []string
	for _, group := range groups {
		paths = append(paths, group.Paths()...)
		for _, sign := range group.NotNeeded {
			paths = append(paths, sign.File)
		}
	}
	if err := p.fetch(paths); err != nil {
		return err
	}
	for _, group := range groups {
		if err := p.add(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) fetch(paths []string) error {
	found, err := p.read(sortedSet(paths))
	maps.Copy(p.original, found)
	return err
}

// current is a fetched file as the groups so far have left it.
func (p *plan) current(path string) file {
	if content, ok := p.changed[path]; ok {
		return content
	}
	return p.original[path]
}

func (p *plan) add(ctx context.Context, group Group) (err error) {
	result := Result{Name: group.Name, Level: group.Level, Evidence: group.Evidence}
	var changes files
	switch {
	case p.stepsAside(group, &result):
	case group.Diff != "":
		changes, err = p.applyDiff(ctx, group, &result)
	default:
		changes = p.applyEdits(group, &result)
	}
	if len(result.Misses) > 0 {
		result.Status, result.LeftOut, result.Detail = Mismatch, true, result.Misses[0].String()
	}
	if result.Status == AlreadyApplied {
		result.Detail = "this source already has it"
	}
	if result.Status == Applies {
		result.Files = slices.Sorted(maps.Keys(changes))
		maps.Copy(p.changed, changes)
		p.steps = append(p.steps, step{group, changes})
	}
	if result.LeftOut {
		result.AtRisk = group.AtRisk
		p.warn(result)
	}
	p.report.Groups = append(p.report.Groups, result)
	return err
}

func (p *plan) warn(result Result) {
	if result.Status == Mismatch && result.Level == Required {
		return // Report.Err names it
	}
	warning := fmt.Sprintf("the group %s is left out: %s", result.Name, result.Detail)
	if len(result.AtRisk) > 0 {
		warning += ". At risk: " + strings.Join(result.AtRisk, ", ")
	}
	p.report.Warnings = append(p.report.Warnings, warning)
}

// stepsAside settles a group that is not to be tried at all.
func (p *plan) stepsAside(group Group, result *Result) bool {
	result.Status = NotNeeded
	if result.Detail = group.When.unmet(p.facts, p.values); result.Detail != "" {
		return true
	}
	for _, sign := range group.NotNeeded {
		if p.shows(sign) {
			result.Detail = sign.Why
			return true
		}
	}
	if result.Detail = p.facts.switchedOff(group); result.Detail != "" {
		result.LeftOut = group.Level != OptIn
		return true
	}
	for _, earlier := range p.report.Groups {
		if slices.Contains(group.Needs, earlier.Name) && (earlier.Status == NotNeeded || earlier.Status == Mismatch) {
			result.Status, result.Detail = earlier.Status, "it needs "+earlier.Name+", which is not applied"
			result.LeftOut = earlier.LeftOut || listed(p.facts.Enable, group.Name)
			return true
		}
	}
	return false
}

// shows reads a sign in the source's own text, whatever earlier groups have made of it. A file that is
// exactly v3.3.1's shows none: parts of it were never seen, and a chance match must not drop a group.
func (p *plan) shows(sign Sign) bool {
	f := p.original[sign.File]
	return f.exists() && f.blob() != p.blobs[sign.File] && (!sign.Has.set() || sign.Has.in(f.text)) && !sign.Lacks.in(f.text)
}
