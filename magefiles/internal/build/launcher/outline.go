package launcher

import (
	"fmt"
	"slices"
	"strings"
)

// An outline is what the preprocessor reads of a file up to some header, without the declarations. The compiler can
// then be asked whether it matters that this header comes first. Most of Paddle's files share their outline with
// others, so one answer serves many.
type outline struct {
	lines []string
	// included are the project's files that the lines include, and that no layer holds.
	included []string
	// isWithinLayer says that the lines only include files of the next layer, each of which is read once.
	// So after that layer they come to nothing.
	isWithinLayer bool
}

// branchMark shows which way a conditional went.
const branchMark = "branch"

// outliner follows a file's includes in order. It evaluates nothing, and gives up whenever it is unsure.
type outliner struct {
	*includeReader
	wanted        string
	next          layer // would be in front of the file, as those below it are already
	seen, inlined map[string]bool
	included      []string
	withinLayer   map[string]bool // #include lines
}

// outline returns false unless the source is sure to include the next layer's header.
func (r *includeReader) outline(next layer) (outline, bool) {
	o := outliner{
		includeReader: r, wanted: findHeader(next.header, r.dirs), next: next,
		seen: map[string]bool{}, inlined: map[string]bool{}, withinLayer: map[string]bool{},
	}
	lines, end := o.file(r.source)
	isWithinLayer := true
	for i, line := range lines {
		isWithinLayer = isWithinLayer && o.withinLayer[line]
		if line == branchMark {
			lines[i] = fmt.Sprint(branchMark, "_", i)
		}
	}
	return outline{lines, o.included, isWithinLayer}, end == reached
}

type ending int

const (
	notReached ending = iota
	reached           // the wanted header is certainly included
	unusable          // the file holds something that could change a later header, and that an outline would not show
)

// file outlines one file that the preprocessor is sure to enter.
func (o *outliner) file(path string) (lines []string, end ending) {
	paragraphs := o.read(path)
	if paragraphs == nil {
		return nil, unusable
	}
	o.seen[path] = true
	depth, braces := 0, 0
	for _, p := range paragraphs {
		if strings.Contains(p.code, "_Pragma") {
			return nil, unusable
		}
		lines = append(lines, o.macrosIn(p.code)...)
		depth += p.nesting()
		braces += strings.Count(p.code, "{") - strings.Count(p.code, "}")
		switch p.name {
		case "", "error", "warning":
		case "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else":
			lines = append(lines, p.directive(), branchMark)
		case "define": // the declarations that use the macro are left out, so its words stand for them
			body := p.rest[len(o.identifier.FindString(p.rest)):]
			lines = append(append(lines, o.macrosIn(body)...), p.directive())
		case "endif", "undef":
			lines = append(lines, p.directive())
		case "include":
			more, end := o.include(path, p.rest, depth == 0)
			lines = append(lines, more...)
			if braces != 0 { // inside a namespace or a class, a header declares other things
				return nil, unusable
			}
			if end != notReached {
				return lines, end
			}
		default:
			if p.name != "pragma" || !isLocalPragma(p.rest) {
				return nil, unusable
			}
		}
	}
	return lines, notReached
}

// include gives the lines that stand for one #include. A file that changes nothing but by its own includes is replaced
// by those, since files of different names then have the same outline. Any other is left to the compiler.
// certain says that the preprocessor is sure to come to the line.
func (o *outliner) include(from, operand string, certain bool) ([]string, ending) {
	if !strings.HasPrefix(operand, `"`) && !strings.HasPrefix(operand, "<") { // a macro names it
		return nil, unusable
	}
	path, isBeside := o.find(from, operand)
	if isBeside {
		operand = `"` + path + `"`
	}
	isWanted := path == o.wanted && certain
	if !isWanted && (o.next.below.needsNoMore(operand, path) || o.inlined[path] && isReadOnce(path)) {
		return nil, notReached
	}
	asItIs := []string{"#include " + operand}
	o.withinLayer[asItIs[0]] = o.next.needsNoMore(operand, path)
	switch {
	case isWanted:
		return asItIs, reached
	case path == "" || o.seen[path] || o.next.holds(path):
		return asItIs, notReached
	}
	if certain {
		lines, end := o.file(path)
		if end == reached || end == notReached && !slices.ContainsFunc(lines, setsMacro) {
			o.inlined[path] = true
			return lines, end
		}
	}
	o.included = append(o.included, path)
	return asItIs, notReached
}

// macrosIn stands for declarations. It shows which of their words are macros of the next layer, and what each is now.
func (o *outliner) macrosIn(code string) []string {
	words := o.identifier.FindAllString(code, -1)
	slices.Sort(words)
	var lines []string
	for _, word := range slices.Compact(words) {
		if o.next.changes(word) {
			lines = append(lines, "#ifdef "+word, "defined "+word, "#endif")
		}
	}
	return lines
}

// needsNoMore reports whether an #include comes to nothing after the layer. path is "" in the compiler's own folders.
func (l layer) needsNoMore(operand, path string) bool {
	if path != "" {
		return l.paths[path]
	}
	// The C++ standard promises that of a second reading of any of its headers but one.
	name := strings.Trim(operand, `"<>`)
	if strings.ContainsAny(name, "./") || name == "cassert" {
		return false
	}
	for held := range l.paths {
		if strings.HasSuffix(held, "/"+name) {
			return true
		}
	}
	return false
}
