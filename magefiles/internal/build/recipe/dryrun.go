package recipe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/store"
)

// plan works the recipe through in memory, so that nothing is written unless all of it is known to fit.
type plan struct {
	facts  Facts
	values values
	read   reader
	// objects is the source's git object folder, which a three-way merge reads; "" for plain files.
	objects string
	// piecemeal passes over the edits to absent files, and makes a group's other edits.
	piecemeal bool

	tag               string            // whose files the blobs are
	blobs             map[string]string // of every group
	unlike            map[string]string // for the files of a partial tree that are not as in Paddle's, why not
	original, changed files
	steps             []step
	report            Report
}

// step is a commit to be: a group's change, or one mail of an ordinary patch.
type step struct {
	author  string // with the date; "" for this tool
	message string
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
	p.tag = cmp.Or(recipe.Paddle.Tag, "the recorded version")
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
	found, err := p.read(sortedSet(append(paths, ImitationsFile)))
	if err != nil {
		return err
	}
	maps.Copy(p.original, found)
	p.noteImitations()
	for _, group := range groups {
		if err := p.add(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// current is a file as the groups so far have left it.
func (p *plan) current(path string) file {
	if content, ok := p.changed[path]; ok {
		return content
	}
	return p.original[path]
}

func (p *plan) add(ctx context.Context, group Group) (err error) {
	result := Result{Name: group.Name, Level: group.Level, Evidence: group.Evidence}
	var steps []step
	if !p.stepsAside(group, &result) {
		steps, err = p.attempt(ctx, group, &result)
	}
	if len(result.Misses) > 0 {
		result.Status, result.LeftOut, result.Detail = Mismatch, true, result.Misses[0].String()
	}
	if result.Status == AlreadyApplied {
		result.Detail = "this source already has it"
	}
	if result.Status == Applies {
		changes := files{}
		for _, step := range steps {
			maps.Copy(changes, step.changes)
		}
		maps.DeleteFunc(changes, func(path string, content file) bool { return content == p.current(path) })
		result.Files = slices.Sorted(maps.Keys(changes))
		maps.Copy(p.changed, changes)
		p.steps = append(p.steps, steps...)
	}
	if result.LeftOut {
		result.AtRisk = group.AtRisk
		p.warn(result)
	}
	p.report.Groups = append(p.report.Groups, result)
	return err
}

// attempt tries a group on the files as they stand, and fills in its result.
func (p *plan) attempt(ctx context.Context, group Group, result *Result) (steps []step, err error) {
	for _, path := range slices.Sorted(maps.Keys(group.Blobs)) {
		if p.original[path].blob() != group.Blobs[path] {
			result.Drifted = append(result.Drifted, path)
		}
	}
	if group.Diff == "" {
		steps = []step{{message: group.message(), changes: p.applyEdits(group, result)}}
		if p.facts.Partial {
			p.excuseEdits(group, result)
		}
	} else {
		steps, err = p.applyDiff(ctx, group, result)
		if err == nil && p.facts.Partial {
			err = p.excuseDiff(ctx, group, result)
		}
	}
	for i, miss := range result.Misses {
		if slices.Contains(result.Drifted, miss.File) && p.current(miss.File).exists() {
			result.Misses[i].Problem += " (this is not " + p.tag + "'s file)"
		}
	}
	return steps, err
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
		if !slices.Contains(group.Needs, earlier.Name) || earlier.Status == Applies || earlier.Status == AlreadyApplied {
			continue
		}
		if earlier.Untried {
			p.leaveUntried(group, result, "it needs "+earlier.Name)
			return true
		}
		result.Status, result.Detail = earlier.Status, "it needs "+earlier.Name+", which is not applied"
		result.LeftOut = earlier.LeftOut || listed(p.facts.Enable, group.Name)
		return true
	}
	return false
}

// shows reads a sign in the source's own text, whatever earlier groups have made of it. A file with its
// recorded hash shows none: the group is known to be for it, and a chance match must not drop the group.
func (p *plan) shows(sign Sign) bool {
	f := p.original[sign.File]
	return f.exists() && f.blob() != p.blobs[sign.File] && (!sign.Has.set() || sign.Has.in(f.text)) && !sign.Lacks.in(f.text)
}
