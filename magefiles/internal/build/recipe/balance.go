package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// unbalanced says what an edit broke in a file's nesting, or "". It compares with the text before,
// so a construct that these scanners misread costs nothing unless the edit touches it.
func unbalanced(file, before, after string) string {
	switch extension := path.Ext(file); {
	case extension == ".cmake" || path.Base(file) == "CMakeLists.txt":
		if parentheses(before) != parentheses(after) {
			return "the edit would unbalance CMake's parentheses"
		}
	case slices.Contains(strings.Fields(".h .hpp .cuh .inl .c .cc .cpp .cu .hip .kps"), extension):
		if conditionals(before) != conditionals(after) {
			return "the edit would unbalance #if, #else and #endif"
		}
	}
	return ""
}

// nesting counts what a text leaves open, and what it closes or continues without having opened.
type nesting struct{ open, stray int }

// Comments and strings are matched too, so that what they hold is ignored.
var (
	cToken = regexp.MustCompile(
		`(?m)/\*(?s:.*?)\*/|//.*|'(?:\\.|[^'\\\n])'|"(?:\\.|[^"\\\n])*"|^[ \t]*#[ \t]*(if|elif|else|endif)`)
	cmakeToken = regexp.MustCompile(`#?\[=*\[(?s:.*?)\]=*\]|#.*|"(?s:\\.|[^"\\])*"|\\.|[()]`)
)

func conditionals(text string) (n nesting) {
	var inElse []bool
	for _, token := range cToken.FindAllStringSubmatch(text, -1) {
		last := len(inElse) - 1
		switch directive := token[1]; {
		case directive == "":
		case directive == "if":
			inElse = append(inElse, false)
		case last < 0 || inElse[last] && strings.HasPrefix(directive, "el"):
			n.stray++
		case directive == "endif":
			inElse = inElse[:last]
		default:
			inElse[last] = directive == "else"
		}
	}
	n.open = len(inElse)
	return n
}

func parentheses(text string) (n nesting) {
	for _, token := range cmakeToken.FindAllString(text, -1) {
		switch {
		case token == "(":
			n.open++
		case token == ")" && n.open > 0:
			n.open--
		case token == ")":
			n.stray++
		}
	}
	return n
}
