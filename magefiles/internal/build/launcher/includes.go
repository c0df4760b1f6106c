package launcher

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/store"
)

// literalPattern matches a string or a character in C++.
const literalPattern = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'`

// includeReader reads the directives of a job's files, and finds the headers that they name.
type includeReader struct {
	source string
	dirs   []string
	files  map[string][]paragraph

	commentOrLiteral, directive, identifier *regexp.Regexp
}

// newIncludeReader returns nil for a job that finds or forces headers in a way that it does not know.
func newIncludeReader(j job) *includeReader {
	r := &includeReader{
		source: filepath.Clean(resolve(j.Dir, j.Source)), files: map[string][]paragraph{},
		commentOrLiteral: regexp.MustCompile(`(?s)` + literalPattern + `|//[^\n]*|/\*.*?\*/`),
		directive:        regexp.MustCompile(`#\s*(\w*)(.*)`),
		identifier:       regexp.MustCompile(`[A-Za-z_]\w*`),
	}
	isPlain := true
	var systemDirs []string
	mapPaths(j.Flags, func(option, path string) string {
		switch option {
		case "-I":
			// Paddle's flags name each folder twice, and a dozen that ROCm no longer has.
			if dir := resolve(j.Dir, path); !slices.Contains(r.dirs, dir) && store.Exists(dir) {
				r.dirs = append(r.dirs, dir)
			}
		case "-isystem":
			systemDirs = append(systemDirs, resolve(j.Dir, path))
		default:
			// The forced header is in the precompiled one too, which is made with the same options.
			isPlain = isPlain && option == "-include" && path == forcedHeader
		}
		return path
	})
	if r.dirs = append(r.dirs, systemDirs...); !isPlain {
		return nil
	}
	return r
}

// read gives nil for a file that cannot be read.
func (r *includeReader) read(path string) []paragraph {
	if _, isRead := r.files[path]; !isRead {
		if data, err := os.ReadFile(path); err == nil {
			r.files[path] = withoutGuard(r.paragraphs(string(data)))
		}
	}
	return r.files[path]
}

// find gives the file that an #include in a file names, or "" for one in the compiler's own folders.
// isBeside says that only the place of the including file leads to it.
func (r *includeReader) find(from, operand string) (path string, isBeside bool) {
	name := strings.Trim(operand, `"<>`)
	path = findHeader(name, r.dirs)
	if beside := findHeader(name, []string{filepath.Dir(from)}); beside != "" && strings.HasPrefix(operand, `"`) {
		return beside, beside != path
	}
	return path, false
}

// includes reports whether the source includes a header under no condition. That tells whether precompiling it is
// worth the time. It looks only at Paddle's own files, and at none that below holds.
func (r *includeReader) includes(header string, below layer) bool {
	wanted, found := findHeader(header, r.dirs), []string{r.source}
	for next := 0; next < len(found) && wanted != ""; next++ {
		depth := 0
		for _, p := range r.read(found[next]) {
			if depth += p.nesting(); p.name != "include" || depth > 0 {
				continue
			}
			path, _ := r.find(found[next], p.rest)
			if path == "" || strings.Contains(path, "/third_party/") || below.holds(path) || slices.Contains(found, path) {
				continue
			}
			if path == wanted {
				return true
			}
			found = append(found, path)
		}
	}
	return false
}

// isReadOnce reports whether a file has `#pragma once`. It is asked of each of a layer's thousand files, which would take
// too long to split into paragraphs.
func isReadOnce(path string) bool {
	text, _ := os.ReadFile(path)
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		directive, isDirective := bytes.CutPrefix(bytes.TrimSpace(line), []byte("#"))
		pragma, isPragma := bytes.CutPrefix(bytes.TrimSpace(directive), []byte("pragma"))
		if isDirective && isPragma && bytes.HasPrefix(bytes.TrimSpace(pragma), []byte("once")) {
			return true
		}
	}
	return false
}

func findHeader(name string, dirs []string) string {
	for _, dir := range dirs {
		if info, err := os.Stat(dir + "/" + name); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// paragraph is a directive, and the code between it and the one before. A file's last paragraph has only code.
type paragraph struct{ code, name, rest string }

func (p paragraph) directive() string { return "#" + p.name + " " + p.rest }

// nesting is 1 for a directive that opens a conditional, and -1 for one that closes it.
func (p paragraph) nesting() int {
	switch p.name {
	case "if", "ifdef", "ifndef":
		return 1
	case "endif":
		return -1
	}
	return 0
}

func (r *includeReader) paragraphs(text string) []paragraph {
	text = strings.NewReplacer("\\\r\n", "", "\\\n", "", "\ufeff", "").Replace(text)
	text = r.commentOrLiteral.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '/' {
			return " "
		}
		return token
	})
	var all []paragraph
	var code strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			code.WriteString(line)
			continue
		}
		match := r.directive.FindStringSubmatch(line)
		all = append(all, paragraph{code.String(), match[1], strings.TrimSpace(match[2])})
		code.Reset()
	}
	return append(all, paragraph{code: code.String()})
}

// withoutGuard drops the conditional of an include guard: an #ifndef and its #define, closed by the last directive.
func withoutGuard(all []paragraph) []paragraph {
	last := len(all) - 2
	if last < 2 || all[0].name != "ifndef" || all[1].name != "define" || all[1].rest != all[0].rest {
		return all
	}
	depth := 0
	for _, p := range all[:last] {
		if depth += p.nesting(); depth == 0 || depth == 1 && strings.HasPrefix(p.name, "el") {
			return all
		}
	}
	all[0].name, all[last].name = "", ""
	return all
}
