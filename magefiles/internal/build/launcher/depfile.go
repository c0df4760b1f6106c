package launcher

import (
	"os"
	"slices"
	"strings"
)

// A depfile has a thousand lines and seldom an escape, and every cache hit reads and writes one.
// So only the names that need it go through a replacer.

// formatDepfile writes a Make rule as compilers do, which is the form that FindHIP's reader needs.
func formatDepfile(target string, files []string) []byte {
	const separator = " \\\n  "
	size := len(target) + 2
	for _, file := range files {
		size += len(separator) + len(file)
	}
	out := append(append(make([]byte, 0, size), target...), ':')
	for _, file := range files {
		if strings.ContainsAny(file, " #$") {
			file = strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace(file)
		}
		out = append(append(out, separator...), file...)
	}
	return append(out, '\n')
}

// parseDepfile lists what the rule depends on. ccache may have laid it out anew.
func parseDepfile(text string) []string {
	_, text, _ = strings.Cut(text, ":")
	text = strings.ReplaceAll(text, `\ `, "\x00")
	var files []string
	for file := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' || r == '\n' }) {
		if file = strings.TrimSuffix(file, `\`); strings.ContainsAny(file, "\x00#$") {
			file = strings.NewReplacer("\x00", " ", `\#`, "#", "$$", "$").Replace(file)
		}
		if file != "" {
			files = append(files, file)
		}
	}
	return files
}

// listHeaders makes clang append every header that it reads to a file. -MD would give the host pass's alone.
func listHeaders(file string) []string {
	return []string{"-Xclang", "-header-include-file", "-Xclang", file, "-Xclang", "-sys-header-deps"}
}

// takeHeaders reads and removes such a list. Its paths are relative to dir.
func takeHeaders(dir, file string) ([]string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	headers := strings.Split(unescape.Replace(string(data)), "\n")
	slices.Sort(headers)
	// A line marker in a generated source can name a file that is not there.
	return slices.DeleteFunc(slices.Compact(headers), func(header string) bool {
		info, err := os.Stat(resolve(dir, header))
		return err != nil || info.IsDir()
	}), os.Remove(file)
}
