// Package version compares the versions of ROCm, Paddle, glibc and Python by their numbers: 7.2 < 7.14 < 10.0.
package version

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var numeric = regexp.MustCompile(`\d+(\.\d+)*`)

// Numeric is the first run of dotted numbers in text: "7.2.0" for "v7.2.0-43", and "" when there is none.
func Numeric(text string) string { return numeric.FindString(text) }

// Major is the first number, or 0.
func Major(text string) int { return part(text, 0) }

// MajorMinor is "7.2" for "7.2.4".
func MajorMinor(text string) string {
	return strconv.Itoa(part(text, 0)) + "." + strconv.Itoa(part(text, 1))
}

// Compare orders two versions as cmp.Compare does. A missing part counts as 0.
func Compare(a, b string) int {
	for i := range max(strings.Count(a, "."), strings.Count(b, ".")) + 1 {
		if order := cmp.Compare(part(a, i), part(b, i)); order != 0 {
			return order
		}
	}
	return 0
}

func part(text string, index int) int {
	parts := strings.Split(Numeric(text), ".")
	if index >= len(parts) {
		return 0
	}
	number, _ := strconv.Atoi(parts[index])
	return number
}
