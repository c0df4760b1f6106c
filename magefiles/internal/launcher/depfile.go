package launcher

import (
	"os"
	"slices"
	"strings"
)

// formatDepfile writes a Make rule as compilers do, which is the form that FindHIP's reader needs.
func formatDepfile(target string, files []string) []byte {
	escape := strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$")
	out := append([]byte(target), ':')
	for _, file := range files {
		out = append(append(out, " \\\n  "...), escape.Replace(file)...)
	}
	return append(out, '\n')
}

// parseDepfile lists what the rule depends on. ccache may have laid it out anew.
func parseDepfile(text string) []string {
	_, text, _ = strings.Cut(text, ":")
	text = strings.NewReplacer("\\\n", " ", `\ `, "\x00", `\#`, "#", "$$", "$").Replace(text)
	files := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\n' })
	for i, file := range files {
		files[i] = strings.ReplaceAll(file, "\x00", " ")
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
		info, err := os.Stat(within(dir, header))
		return err != nil || info.IsDir()
	}), os.Remove(file)
}
