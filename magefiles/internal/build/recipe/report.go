package recipe

import (
	"errors"
	"fmt"
	"strings"

	"model-paddle/magefiles/internal/sys/ui"
)

// What a group does to a tree.
const (
	Applies        = "applies"
	AlreadyApplied = "already_applied"
	NotNeeded      = "not_needed"
	Mismatch       = "mismatch"
)

// Report says what each group did, or would do.
type Report struct {
	SchemaVersion int      `json:"schema_version"`
	Groups        []Result `json:"groups"`
	Warnings      []string `json:"warnings"`
}

// Result is one group's outcome.
type Result struct {
	Name     string `json:"name"`
	Status   string `json:"status"`
	Level    string `json:"level"`
	Evidence string `json:"evidence"`
	// Detail says why the group is skipped or does not match.
	Detail string `json:"detail,omitempty"`
	// LeftOut marks a group that the build would normally have: it was skipped, or did not match.
	LeftOut bool `json:"left_out,omitempty"`
	// Untried marks a group whose files a partial tree lacks, or only imitates.
	Untried bool `json:"untried,omitempty"`
	// AtRisk lists the operators that may be wrong because it is left out.
	AtRisk []string `json:"at_risk,omitempty"`
	// Files are those that it changes.
	Files []string `json:"files,omitempty"`
	// Drifted are its files whose text is not that of the version it was written for.
	Drifted []string `json:"drifted,omitempty"`
	Misses  []Miss   `json:"mismatches,omitempty"`
}

// Miss is an edit that does not fit its file.
type Miss struct {
	File    string   `json:"file"`
	Locator string   `json:"locator,omitempty"`
	Problem string   `json:"problem"`
	Nearest []string `json:"nearest,omitempty"` // "LINE: text"
}

func (m Miss) String() string {
	text := m.File + ": "
	if m.Locator != "" {
		text += "locator `" + strings.ReplaceAll(m.Locator, "\n", `\n`) + "`: "
	}
	return text + m.Problem
}

// Err names the required groups that do not match, or is nil.
func (r Report) Err() error {
	var lines []string
	for _, result := range r.Groups {
		if result.Status == Mismatch && result.Level == Required {
			lines = append(lines, fmt.Sprintf("the required group %s does not match: %s", result.Name, result.Detail))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	const shown = 6
	if more := len(lines) - shown; more > 0 {
		lines = append(lines[:shown], fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// Print lists every group, with the nearest lines for each mismatch.
func (r Report) Print(out *ui.Printer) {
	for _, result := range r.Groups {
		detail := ""
		if result.Detail != "" && len(result.Misses) == 0 {
			detail = ": " + result.Detail
		}
		out.Info("%-15s  %s (%s)%s", result.Status, result.Name, result.Level, detail)
		for _, miss := range result.Misses {
			out.Info("    %s", miss)
			for _, line := range miss.Nearest {
				out.Info("        %s", line)
			}
		}
	}
}
