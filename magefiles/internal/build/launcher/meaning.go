package launcher

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/store"
)

// meaning is what a source comes to after its startMark, whatever the order in which it reads its files.
type meaning struct {
	digest string // of each file's text, and of the macros that are left
	// changed names, in order, the macros that it may have defined, defined anew or removed.
	changed []string
	// leftOpen describes the surroundings at its end.
	leftOpen string
}

// startMark is a line that passes through the preprocessor. It ends the part that all compared sources share.
const startMark = "\nmodel_paddle_start\n"

// readMeaning reads the output of `-E -dD` for a source, whose own name does not count.
func readMeaning(dir, source, output string) (meaning, error) {
	shared, own, isMarked := strings.Cut(output, startMark)
	if !isMarked {
		return meaning{}, errors.New("the preprocessor's output lacks a line of its input")
	}
	var m meaning
	before, left := lastDirectives(shared), map[string]string{}
	for name, directive := range lastDirectives(own) {
		if directive == before[name] {
			continue
		}
		// A macro that came and went is among the changed, since `#pragma pop_macro` can bring it back unseen.
		m.changed = append(m.changed, name)
		if isDefine(directive) || isDefine(before[name]) {
			left[name] = directive
		}
	}
	slices.Sort(m.changed)
	around := newSurroundings()
	texts, systemTypes := textsByFile(dir, source, own, around)
	m.digest, m.leftOpen = store.Fingerprint(texts, systemTypes, left), around.describe(false)
	return m, nil
}

func isDefine(line string) bool { return strings.HasPrefix(line, "#define ") }

func setsMacro(line string) bool { return isDefine(line) || strings.HasPrefix(line, "#undef ") }

// lastDirectives gives each macro's last #define or #undef.
func lastDirectives(output string) map[string]string {
	last := map[string]string{}
	for line := range strings.Lines(output) {
		if setsMacro(line) {
			_, rest, _ := strings.Cut(line, " ")
			name, _, _ := strings.Cut(rest, " ")
			name, _, _ = strings.Cut(name, "(")
			last[strings.TrimSpace(name)] = strings.TrimSpace(line)
		}
	}
	return last
}

// textsByFile gives a digest of each file's text, with what other files have put around it. The types of system headers
// are listed apart, because the C library defines one such as pid_t in whichever of several headers is read first.
func textsByFile(dir, source, output string, around *surroundings) (digests map[string]string, systemTypes []string) {
	texts, paths := map[string][]byte{}, map[string]string{source: ""}
	leftIn := map[string]string{} // the surroundings at each file's last line so far
	var file string
	var isSystem, hasText bool // since the last line marker
	for line := range strings.Lines(output) {
		if setsMacro(line) {
			continue
		}
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if strings.HasPrefix(line, "# ") { // # LINE "FILE" FLAGS
			if hasText {
				leftIn[file] = around.describe(isSystem)
			}
			_, rest, _ := strings.Cut(line, `"`)
			name, flags, _ := strings.Cut(rest, `"`)
			if _, isKnown := paths[name]; !isKnown {
				paths[name] = filepath.Clean(resolve(dir, name))
			}
			file, isSystem, hasText = paths[name], strings.Contains(flags, "3"), false
			continue
		}
		if !hasText && around.describe(isSystem) != leftIn[file] {
			texts[file] = fmt.Appendln(texts[file], "# in", around.describe(isSystem))
		}
		hasText = true
		around.pass(line, isSystem)
		if isSystem && strings.HasPrefix(line, "typedef ") && strings.HasSuffix(line, ";") {
			systemTypes = append(systemTypes, line)
		} else {
			texts[file] = append(append(texts[file], line...), '\n')
		}
	}
	digests = map[string]string{}
	for file, text := range texts {
		digests[file] = fmt.Sprintf("%x", sha256.Sum256(text))
	}
	slices.Sort(systemTypes)
	return digests, systemTypes
}
