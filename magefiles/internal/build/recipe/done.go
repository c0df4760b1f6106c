package recipe

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// isDone reports whether text already has the edit. A rule that removes what it finds is done
// only once nothing is found.
func (r Rule) isDone(text, replacement string) bool {
	edited, count := r.replace(text, replacement)
	_, left := r.replace(edited, replacement)
	return (count == 0 || left > 0) && r.doneTest(replacement)(text)
}

// doneTest is the rule's `done`. Without one, it looks for the replacement, in which each {{N}} stands
// for whatever that part of the locator can match.
func (r Rule) doneTest(replacement string) func(string) bool {
	if r.Done.isSet() {
		return r.Done.matches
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
	return func(text string) bool { return err == nil && done.MatchString(text) }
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
