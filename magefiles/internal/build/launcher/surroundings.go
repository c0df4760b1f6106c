package launcher

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// surroundings are what gives the same text another meaning: an open namespace or class, or a pragma in force.
// They follow the preprocessor's output, line by line.
type surroundings struct {
	braces int
	// System headers include each other inside braces and pragmas of their own, in whichever order they are read.
	// So their braces do not count, and their pragmas count only for other files.
	pragmas, systemPragmas []string
	lastCode               string // the last line that was no pragma

	literal, closing *regexp.Regexp
}

func newSurroundings() *surroundings {
	return &surroundings{
		literal: regexp.MustCompile(literalPattern), closing: regexp.MustCompile(`\b(pop|pop_options|end)\b`),
	}
}

// describe gives "" for a file that nothing surrounds.
func (s *surroundings) describe(isSystem bool) string {
	pragmas := s.pragmas
	if !isSystem {
		pragmas = slices.Concat(pragmas, s.systemPragmas)
	}
	if s.braces == 0 && len(pragmas) == 0 {
		return ""
	}
	return fmt.Sprint(s.braces, pragmas)
}

// pass takes in one line.
func (s *surroundings) pass(line string, isSystem bool) {
	if pragma, isPragma := strings.CutPrefix(line, "#pragma "); isPragma {
		s.passPragma(pragma, isSystem)
		return
	}
	s.lastCode = line
	if !isSystem && strings.ContainsAny(line, "{}") {
		if strings.ContainsAny(line, `"'`) {
			line = s.literal.ReplaceAllString(line, "")
		}
		s.braces += strings.Count(line, "{") - strings.Count(line, "}")
	}
}

// passPragma holds a pragma in force until another clearly closes it. System headers have too many kinds to know,
// so of theirs it follows those that change layout or arithmetic.
func (s *surroundings) passPragma(pragma string, isSystem bool) {
	pragmas, isArithmetic := &s.pragmas, startsWithAny(pragma, "clang fp", "STDC", "float_control")
	if isSystem {
		pragmas = &s.systemPragmas
	}
	startsBlock := strings.HasSuffix(s.lastCode, "{") && !startsWithAny(s.lastCode, "namespace", `extern "`)
	switch {
	case isLocalPragma(pragma), isArithmetic && startsBlock: // the second kind ends with its block
	case isSystem && !isArithmetic && !strings.HasPrefix(pragma, "pack"):
	case len(*pragmas) > 0 && s.closing.MatchString(pragma):
		*pragmas = (*pragmas)[:len(*pragmas)-1]
	default:
		*pragmas = append(*pragmas, pragma)
	}
}

// isLocalPragma is true of those that cannot change the code of a later header.
func isLocalPragma(text string) bool {
	return startsWithAny(text, "once", "unroll", "nounroll", "GCC unroll", "clang loop", "omp ",
		"GCC diagnostic", "clang diagnostic", "warning", "message")
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
