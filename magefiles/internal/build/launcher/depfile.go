package launcher

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/store"
)

// A depfile has a thousand lines and seldom an escape, and every cache hit reads and writes one.
// So only the names that need it go through a replacer.

// formatDepfile writes a Make rule as compilers do, which is the form that FindHIP's reader needs.
func formatDepfile(target string, files []string) []byte {
	out := bytes.NewBufferString(target + ":")
	for _, file := range files {
		if strings.ContainsAny(file, " #$") {
			file = strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace(file)
		}
		out.WriteString(" \\\n  " + file)
	}
	return append(out.Bytes(), '\n')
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

// takeHeaders reads and removes such a list, whose paths are relative to dir. It gives them and more as a sorted set.
func takeHeaders(dir, file string, more []string) ([]string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	headers := store.SortedSet(strings.Split(unescape.Replace(string(data)), "\n"))
	// A line marker in a generated source can name a file that is not there.
	headers = slices.DeleteFunc(headers, func(header string) bool {
		info, err := os.Stat(resolve(dir, header))
		return err != nil || info.IsDir()
	})
	return store.SortedSet(headers, more), os.Remove(file)
}
