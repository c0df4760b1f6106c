package recipe

import (
	"strings"

	"model-paddle/magefiles/internal/build/recipe/gitfiles"
)

// applyEdits tries a TOML group, and fills in its result.
func (d *dryRun) applyEdits(group Group, result *Result) gitfiles.Files {
	changes, already := gitfiles.Files{}, false
	for _, edit := range group.Edits {
		for _, path := range edit.Files {
			content, ok := changes[path]
			if !ok {
				content = d.current(path)
			}
			switch out := d.try(edit, path, content); out.status {
			case Applies:
				changes[path] = gitfiles.File{Mode: content.Mode, Text: out.text}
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
		already = d.applyAdds(group, changes, result) || already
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

func (d *dryRun) try(edit Edit, path string, content gitfiles.File) outcome {
	switch {
	case content.Exists():
		return edit.run(path, content.Text, d.values)
	case edit.Optional || d.ignoreAbsent:
		return outcome{status: NotNeeded}
	}
	return outcome{status: Mismatch, miss: Miss{Locator: edit.Find.String(), Problem: "there is no such file"}}
}

func (d *dryRun) applyAdds(group Group, changes gitfiles.Files, result *Result) (already bool) {
	for _, add := range group.Adds {
		text := d.values.expand(add.Text)
		switch old := d.current(add.File); {
		case !old.Exists():
			changes[add.File] = gitfiles.File{Mode: gitfiles.PlainMode, Text: text}
		case strings.ReplaceAll(old.Text, "\r\n", "\n") == text:
			already = true
		default:
			result.Misses = append(result.Misses, Miss{
				File: add.File, Problem: "the group adds this file, and it exists with other content",
			})
		}
	}
	return already
}
