package launcher

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// canUsePCH reports whether forcing header in front of the job's source changes nothing that we can see:
// the source reads it unconditionally, and nothing before that defines a macro or sets a pragma.
//
// covered holds the files that are in the precompiled header themselves. Their macros do not count.
// With nil, only the source's own do, which tells whether making that header is worth the time.
//
// It reads directives without evaluating them, and says no whenever it is unsure.
func canUsePCH(j job, header string, covered map[string]bool) bool {
	s := includeScan{
		covered: covered, seen: map[string]bool{}, source: filepath.Clean(resolve(j.Dir, j.Source)),
		commentOrLiteral: regexp.MustCompile(`(?s)"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|//[^\n]*|/\*.*?\*/`),
		directive:        regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(\w+)(.*)$`),
	}
	plain := true
	var systemDirs []string
	mapPaths(j.Flags, func(option, path string) string {
		switch option {
		case "-I":
			s.dirs = append(s.dirs, resolve(j.Dir, path))
		case "-isystem":
			systemDirs = append(systemDirs, resolve(j.Dir, path))
		default:
			// The forced header is in the precompiled one too, which is made with the same options.
			plain = plain && option == "-include" && path == forcedHeader
		}
		return path
	})
	s.dirs = append(s.dirs, systemDirs...)
	s.wanted = findHeader(header, s.dirs)
	return plain && s.wanted != "" && s.file(s.source, true) == reached
}

type scanResult int

const (
	undecided scanResult = iota // nothing so far speaks for or against
	reached                     // the wanted header is certainly included
	unusable                    // something before it could change its meaning
)

type includeScan struct {
	source, wanted              string
	dirs                        []string
	covered, seen               map[string]bool
	commentOrLiteral, directive *regexp.Regexp
}

type directive struct{ name, rest string }

// file follows one file's includes in order. certain says that the preprocessor is sure to enter it.
func (s *includeScan) file(path string, certain bool) scanResult {
	data, err := os.ReadFile(path)
	if err != nil {
		return unusable
	}
	s.seen[path] = true
	all := s.directives(string(data))
	if path != s.source {
		all = withoutGuard(all)
	}
	depth := 0
	for _, d := range all {
		switch d.name {
		case "if", "ifdef", "ifndef":
			depth++
		case "endif":
			depth--
		case "else", "elif", "error", "warning":
		case "include":
			if v := s.include(path, d.rest, certain && depth == 0); v != undecided {
				return v
			}
		default:
			if d != (directive{"pragma", "once"}) && (s.covered != nil || path == s.source) {
				return unusable
			}
		}
	}
	return undecided
}

func (s *includeScan) include(from, operand string, certain bool) scanResult {
	name, dirs := strings.Trim(operand, `"<>`), s.dirs
	if strings.HasPrefix(operand, `"`) {
		dirs = slices.Concat([]string{filepath.Dir(from)}, dirs)
	}
	path := findHeader(name, dirs)
	switch {
	case path == s.wanted && certain:
		return reached
	case s.seen[path] || s.covered[path]:
		return undecided
	case s.covered == nil && (path == "" || !certain):
		return undecided
	case path != "":
		return s.file(path, certain)
	}
	// It is in one of the compiler's own folders, or named by a macro.
	for file := range s.covered {
		if dir, ok := strings.CutSuffix(file, "/"+name); ok && isSystemRoot(dir) {
			return undecided
		}
	}
	return unusable
}

// isSystemRoot tells /usr/include/time.h from /usr/include/linux/time.h.
func isSystemRoot(dir string) bool {
	parent, name := filepath.Split(dir)
	return name == "include" || strings.HasSuffix(name, "-linux-gnu") || strings.HasSuffix(parent, "/c++/")
}

func findHeader(name string, dirs []string) string {
	for _, dir := range dirs {
		if info, err := os.Stat(dir + "/" + name); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func (s *includeScan) directives(text string) []directive {
	text = strings.NewReplacer("\\\r\n", "", "\\\n", "", "\ufeff", "").Replace(text)
	text = s.commentOrLiteral.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '/' {
			return " "
		}
		return token
	})
	var all []directive
	for _, match := range s.directive.FindAllStringSubmatch(text, -1) {
		all = append(all, directive{match[1], strings.TrimSpace(match[2])})
	}
	return all
}

// withoutGuard drops an include guard: an #ifndef and its #define, closed by the file's last directive.
func withoutGuard(all []directive) []directive {
	if len(all) < 3 || all[0].name != "ifndef" || all[1] != (directive{"define", all[0].rest}) {
		return all
	}
	depth := 0
	for i, d := range all {
		if strings.HasPrefix(d.name, "if") {
			depth++
		} else if d.name == "endif" {
			depth--
		}
		if depth == 0 && i < len(all)-1 || depth == 1 && strings.HasPrefix(d.name, "el") {
			return all
		}
	}
	return all[2 : len(all)-1]
}
