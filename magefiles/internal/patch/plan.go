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
	p.original, p.changed = files{}, files{}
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
		// The source's own text decides, whatever earlier groups have made of it.
		if f := p.original[sign.File]; f.exists() && (!sign.Has.set() || sign.Has.in(f.text)) && !sign.Lacks.in(f.text) {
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

func (p *plan) applyEdits(group Group, result *Result) files {
	changes, already := files{}, false
	for _, path := range slices.Sorted(maps.Keys(group.Blobs)) {
		if p.original[path].blob() != group.Blobs[path] {
			result.Drifted = append(result.Drifted, path)
		}
	}
	for _, edit := range group.Edits {
		for _, path := range edit.Files {
			content, ok := changes[path]
			if !ok {
				content = p.current(path)
			}
			switch out := p.try(edit, path, content); out.status {
			case Applies:
				changes[path] = file{content.mode, out.text}
			case AlreadyApplied:
				already = true
			case Mismatch:
				out.miss.File = path
				if slices.Contains(result.Drifted, path) && content.exists() {
					out.miss.Problem += " (this is not v3.3.1's file)"
				}
				result.Misses = append(result.Misses, out.miss)
			}
		}
	}
	// Added files serve the edits: a source that needs none of those gets none of these.
	if len(changes) > 0 || already || len(group.Edits) == 0 {
		already = p.applyAdds(group, changes, result) || already
	}
	switch {
	case len(changes) > 0:
		result.Status = Applies
	case already:
		result.Status = AlreadyApplied
	default:
		result.Status, result.Detail = NotNeeded, "this source does not have the fault"
	}
	return changes
}

func (p *plan) try(edit Edit, path string, content file) outcome {
	switch {
	case content.exists():
		return edit.run(path, content.text, p.values)
	case edit.Optional || p.partial:
		return outcome{status: NotNeeded}
	}
	return outcome{status: Mismatch, miss: Miss{Locator: edit.Find.String(), Problem: "there is no such file"}}
}

func (p *plan) applyAdds(group Group, changes files, result *Result) (already bool) {
	for _, add := range group.Adds {
		text := p.values.expand(add.Text)
		switch old := p.current(add.File); {
		case !old.exists():
			changes[add.File] = file{plainMode, text}
		case strings.ReplaceAll(old.text, "\r\n", "\n") == text:
			already = true
		default:
			result.Misses = append(result.Misses, Miss{File: add.File, Problem: "the group adds this file, and it exists with other content"})
		}
	}
	return already
}
