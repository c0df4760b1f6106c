package recipe

import (
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/recipetest"
	"model-paddle/magefiles/internal/dev/testenv"
)

func TestEdit(t *testing.T) {
	const rename = "find = 'old'\nreplace = 'new'\n"
	const guard = "find = '^use\\n'\ncount = 1\nreplace = \"#if A\\n{{0}}#endif\\n\"\n"
	for name, c := range map[string]struct{ file, keys, text, status, want string }{
		"exact count":         {"a", rename + "count = 2", "old old", Applies, "new new"},
		"too many":            {"a", rename + "count = 1", "old old", Mismatch, "found 2, expected 1"},
		"minimum":             {"a", rename + "min = 1", "old old", Applies, "new new"},
		"too few":             {"a", rename + "min = 3", "old old", Mismatch, "found 2, expected at least 3"},
		"already there":       {"a", rename + "min = 1", "new", AlreadyApplied, ""},
		"half there":          {"a", rename + "min = 1", "new old", Applies, "new new"},
		"CRLF":                {"a", "find = 'old$'\nmin = 1\nreplace = \"x\\ny\"", "old\r\nz\r\n", Applies, "x\r\ny\r\nz\r\n"},
		"CMake's own dollars": {"a", "find = '(o)ld'\nmin = 1\nreplace = '${X}$1{{1}}{{wave_size}}'", "old", Applies, "${X}$1o32"},
		"source is not read":  {"a", "find = '^a(.*)'\nmin = 1\nreplace = 'b{{1}}'", "a{{0}}{{wave_size}}", Applies, "b{{0}}{{wave_size}}"},
		"delete":              {"a", "find = 'old '\nmin = 1\nreplace = ''", "old x", Applies, "x"},
		"range":               {"a", rename + "to = 'end'\ncount = 2", "old old end; old end; end", Applies, "new; new; end"},
		"open range":          {"a", rename + "to = 'end'\ncount = 1", "old", Mismatch, "range's end"},
		"scope":               {"a", rename + "after = 'f:'\nbefore = ';'\ncount = 1", "old; f: old; old", Applies, "old; f: new; old"},
		"no scope":            {"a", rename + "after = 'f:'\ncount = 1", "old", Mismatch, "scope's start"},
		"only_if":             {"a", rename + "min = 1\nonly_if = 'HIP'", "old", NotNeeded, ""},
		"unless":              {"a", rename + "min = 1\nunless = 'fixed'", "old fixed", NotNeeded, ""},
		"alternative":         {"a", rename + "min = 1\n[[edit.or]]\nfind = 'aged'\nmin = 1\nreplace = 'young'", "aged", Applies, "young"},
		"wrong done":          {"a", rename + "min = 1\ndone = 'never'", "old", Mismatch, "`done` test"},
		"another guard":       {"a.h", guard, "#if A\nx\n#endif\nuse\n", Applies, "#if A\nx\n#endif\n#if A\nuse\n#endif\n"},
		"lost #endif":         {"a.h", "find = 'x\\n#endif'\nmin = 1\nreplace = 'y'", "#if A\nx\n#endif\n", Mismatch, "#endif"},
		"second #else":        {"a.cu", "find = 'x'\nmin = 1\nreplace = \"y\\n# else\"", "#if A\nx\n#else\n#endif\n", Mismatch, "#else"},
		"#if in a comment":    {"a.h", "find = 'x'\nmin = 1\nreplace = \"/*\\n#if\\n*/\"", "x\n", Applies, "/*\n#if\n*/\n"},
		"lost parenthesis":    {"a.cmake", "find = 'x\\)'\nmin = 1\nreplace = 'y'", "set(x)\n", Mismatch, "parentheses"},
		"swapped parentheses": {"CMakeLists.txt", "find = '\\(x\\)'\nmin = 1\nreplace = ')y('", "set(x)\n", Mismatch, "parentheses"},
		"quoted parenthesis":  {"a.cmake", "find = 'x\\)'\nmin = 1\nreplace = '\"(\") # 1)'", "set(x)\n", Applies, "set(\"(\") # 1)\n"},
	} {
		t.Run(name, func(t *testing.T) {
			edit := testenv.Must(parseGroup(recipetest.GroupText(Required, "[[edit]]\nfile = 'a'\n"+c.keys))).Edits[0]
			wave := values{waveSizeValue: "32"}
			got := edit.run(c.file, c.text, wave)
			testenv.Equal(t, "status", got.status, c.status)
			if c.status == Applies {
				testenv.Equal(t, "text", got.text, c.want)
				testenv.Equal(t, "second run", edit.run(c.file, got.text, wave).status, AlreadyApplied)
			} else if !strings.Contains(got.miss.Problem, c.want) {
				t.Errorf("the problem is %q, want %q", got.miss.Problem, c.want)
			}
		})
	}
}
