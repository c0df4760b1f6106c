package recipe

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// outcome is what an edit makes of one file's text.
type outcome struct {
	status string
	text   string // when it applies
	miss   Miss   // when it does not match
}

func missed(locator Pattern, text, format string, args ...any) outcome {
	miss := Miss{Locator: locator.String(), Problem: fmt.Sprintf(format, args...), Nearest: nearest(locator, text)}
	return outcome{status: Mismatch, miss: miss}
}

// run edits a file's text, and keeps its line ends.
func (e Edit) run(path, text string, v values) outcome {
	crlf := strings.Contains(text, "\r\n") && strings.Count(text, "\r\n") == strings.Count(text, "\n")
	if crlf {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	result := e.choose(text, v)
	if result.status != Applies {
		return result
	}
	if problem := unbalanced(path, text, result.text); problem != "" {
		return outcome{status: Mismatch, miss: Miss{Locator: e.Find.String(), Problem: problem}}
	}
	if crlf {
		result.text = strings.ReplaceAll(result.text, "\n", "\r\n")
	}
	return result
}

// choose takes the first rule that applies or is already there. If none does, the first rule's mismatch stands.
func (e Edit) choose(text string, v values) outcome {
	chosen := e.Rule.run(text, v)
	for _, rule := range e.Or {
		other := rule.run(text, v)
		if other.status == AlreadyApplied && chosen.status != Applies ||
			other.status == Applies && chosen.status == Mismatch {
			chosen = other
		}
	}
	if chosen.status != AlreadyApplied && (e.Unless.matches(text) || e.OnlyIf.isSet() && !e.OnlyIf.matches(text)) {
		return outcome{status: NotNeeded}
	}
	return chosen
}

func (r Rule) run(text string, v values) outcome {
	start, end := 0, len(text)
	if r.After.isSet() {
		at := r.After.re.FindStringIndex(text)
		if at == nil {
			return missed(r.After, text, "the scope's start is not there")
		}
		start = at[1]
	}
	if r.Before.isSet() {
		at := r.Before.re.FindStringIndex(text[start:])
		if at == nil {
			return missed(r.Before, text, "the scope's end is not there")
		}
		end = start + at[0]
	}
	scope, replacement := text[start:end], v.expand(*r.Replace)
	edited, count := r.replace(scope, replacement)
	switch {
	case r.isDone(scope, replacement):
		return outcome{status: AlreadyApplied}
	case count == 0 && r.To.isSet() && r.Find.matches(scope):
		return missed(r.To, text, "the range's end is not there")
	case r.Count > 0 && count != r.Count:
		return missed(r.Find, text, "found %d, expected %d", count, r.Count)
	case count < r.Min:
		return missed(r.Find, text, "found %d, expected at least %d", count, r.Min)
	case !r.isDone(edited, replacement):
		miss := Miss{Locator: r.Done.String(), Problem: "the edit's own result does not pass its `done` test"}
		return outcome{status: Mismatch, miss: miss}
	}
	return outcome{status: Applies, text: text[:start] + edited + text[end:]}
}

// replace substitutes every match, or every range, and counts them.
func (r Rule) replace(text, replacement string) (edited string, count int) {
	var out strings.Builder
	copied := 0
	for _, at := range r.Find.re.FindAllStringSubmatchIndex(text, -1) {
		if at[0] < copied {
			continue // inside the previous range
		}
		if r.To.isSet() {
			to := r.To.re.FindStringIndex(text[at[1]:])
			if to == nil {
				break
			}
			at[1] += to[1]
		}
		out.WriteString(text[copied:at[0]])
		out.WriteString(captureRef.ReplaceAllStringFunc(replacement, func(ref string) string {
			if n := 2 * captureNumber(ref); at[n] >= 0 {
				return text[at[n]:at[n+1]]
			}
			return ""
		}))
		copied = at[1]
		count++
	}
	return out.String() + text[copied:], count
}

// isDone reports whether text already has the edit. A rule that removes what it finds is done
// only once nothing is found.
func (r Rule) isDone(text, replacement string) bool {
	edited, count := r.replace(text, replacement)
	_, left := r.replace(edited, replacement)
	return (count == 0 || left > 0) && r.passesDone(text, replacement)
}

// passesDone tests the rule's `done`. Without one, it looks for the replacement, in which each {{N}} stands
// for whatever that part of the locator can match.
func (r Rule) passesDone(text, replacement string) bool {
	if r.Done.isSet() {
		return r.Done.matches(text)
	}
	groups := r.Find.groups()
	if r.To.isSet() {
		groups[0] += `(?s:.*?)` + r.To.groups()[0]
	}
	var pattern strings.Builder
	refs := captureRef.FindAllString(replacement, -1)
	for i, fixed := range captureRef.Split(replacement, -1) {
		pattern.WriteString(regexp.QuoteMeta(fixed))
		if i < len(refs) {
			pattern.WriteString(groups[captureNumber(refs[i])])
		}
	}
	done, err := regexp.Compile(pattern.String())
	return err == nil && done.MatchString(text)
}

// groups gives the whole pattern as number 0, and each capture group by its number. Anchors and word boundaries
// are removed, since the replacement puts the captured text among other text.
func (p Pattern) groups() map[int]string {
	tree, _ := syntax.Parse(p.re.String(), syntax.Perl) // it has compiled
	groups := map[int]string{}
	var visit func(node *syntax.Regexp, optional bool)
	visit = func(node *syntax.Regexp, optional bool) {
		needsEverySub := node.Op == syntax.OpConcat || node.Op == syntax.OpCapture || node.Op == syntax.OpPlus
		for _, sub := range node.Sub {
			visit(sub, optional || !needsEverySub)
		}
		switch node.Op {
		case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
			syntax.OpWordBoundary, syntax.OpNoWordBoundary:
			node.Op = syntax.OpEmptyMatch
		case syntax.OpCapture:
			groups[node.Cap] = "(?:" + node.Sub[0].String() + ")"
			if optional {
				groups[node.Cap] += "?"
			}
		}
	}
	visit(tree, false)
	groups[0] = "(?:" + tree.String() + ")"
	return groups
}
