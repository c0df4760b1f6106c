package recipe

import (
	"strings"
)

// applyEdits tries a TOML group, and fills in its result.
func (p *plan) applyEdits(group Group, result *Result) files {
	changes, already := files{}, false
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
	case edit.Optional || p.piecemeal:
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
