package ui

import (
	"fmt"
	"strings"
)

// Some names the first few items, in the order given, and counts the rest: "a, b, c and 2 more".
func Some(items []string) string {
	const shown = 3
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
