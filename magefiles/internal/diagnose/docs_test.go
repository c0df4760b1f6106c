package diagnose

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/sys/self"
)

var update = flag.Bool("update", false, "rewrite docs/troubleshooting.md")

const updateCommand = "go test ./magefiles/internal/diagnose -update"

func TestTroubleshootingIsCurrent(t *testing.T) {
	testenv.Generated(t, "docs/troubleshooting.md", troubleshooting(builtin()), *update, updateCommand)
}

const introduction = `# Troubleshooting

A failed step ends with its diagnosis. For any other log, or a Python traceback saved to a file:

    go tool mage diagnose LOG
    go tool mage diagnose LOG -json

It prints the first real error, its cause and the fix, and exits 0 whenever it could read the log. It follows the third
parties' stamp logs, and names the edit group when the failing file is one that the recipe edits. Warnings, and failures
that a retry cured, are left out. Tokens and your user name are removed from what it quotes. Only paths that you need to
open are printed whole: the log's, and that of the source file with the error, where this host has it.

With ~-json~, ~findings[]~ lists every cause, the root first, and is empty for a good log. Each has ~kind~, ~line~,
~line_number~, ~cause~, ~fix~ and ~step_count~, and where they apply ~log~ (the stamp log), ~message~, ~file~,
~patched_file~, ~groups~ and ~steps~. An error that no rule explains has the kind ~unknown~. For a compile error, see
[Contribute a fix](../patches/README.md#contribute-a-fix); for any other, put the text of ~go tool mage report~ in an issue.

The rest of this page is generated from [rules.toml](../magefiles/internal/diagnose/rules.toml), whose header says how to
add a rule. Each rule matches its kind of message, not only the example shown. The fixes for faults that need a GPU or
WSL2 come from public reports and have not been run here.
`

func troubleshooting(set *ruleSet) string {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(introduction, "~", "`") + "\n")
	for _, section := range set.Sections {
		fmt.Fprintf(&page, "- [%s](#%s)\n", section, strings.ReplaceAll(strings.ToLower(section), " ", "-"))
	}
	for _, section := range set.Sections {
		fmt.Fprintf(&page, "\n## %s\n", section)
		for _, r := range set.Rules {
			if r.Section == section {
				s := newScanner(set)
				_ = s.read(strings.NewReader(r.Examples[0]), 1) // a string cannot fail to be read
				f := s.report(nil, self.MageName).Findings[0]
				fmt.Fprintf(&page, "\n### %s\n\n    %s\n\n%s\n\n**Fix:** %s\n", prose(r.Title), strings.TrimSpace(r.Examples[0]),
					prose(f.Cause), prose(f.Fix))
			}
		}
	}
	return page.String()
}

// prose escapes what Markdown would take for markup, outside code spans.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = regexp.MustCompile(`__|[<*~]`).ReplaceAllStringFunc(parts[i], func(mark string) string {
			return `\` + strings.Join(strings.Split(mark, ""), `\`)
		})
	}
	return strings.Join(parts, "`")
}
