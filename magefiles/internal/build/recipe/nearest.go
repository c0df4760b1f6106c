package recipe

import (
	"cmp"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
)

// nearest finds the lines that match the locator, or else those that share most with its fixed text.
func nearest(locator Pattern, text string) []string {
	const shown, width = 3, 160
	type candidate struct {
		number int
		score  float64
	}
	lines := strings.Split(text, "\n")
	var candidates []candidate
	for _, at := range locator.re.FindAllStringIndex(text, shown) {
		candidates = append(candidates, candidate{number: strings.Count(text[:at[0]], "\n")})
	}
	if tree, err := syntax.Parse(locator.re.String(), syntax.Perl); err == nil && len(candidates) == 0 {
		wanted := trigrams(literals(tree))
		for number, line := range lines {
			have, shared := trigrams(line), 0
			for gram := range have {
				if wanted[gram] {
					shared++
				}
			}
			if shared > 0 {
				score := float64(shared*shared) / float64(len(have)+len(wanted))
				candidates = append(candidates, candidate{number, score})
			}
		}
		slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	}
	var found []string
	for _, c := range candidates[:min(shown, len(candidates))] {
		found = append(found, fmt.Sprintf("%d: %.*s", c.number+1, width, strings.TrimSpace(lines[c.number])))
	}
	return found
}

func literals(tree *syntax.Regexp) string {
	if tree.Op == syntax.OpLiteral {
		return string(tree.Rune)
	}
	var text strings.Builder
	for _, sub := range tree.Sub {
		text.WriteString(literals(sub))
	}
	return text.String()
}

func trigrams(text string) map[string]bool {
	text = strings.ToLower(oneLine(text))
	grams := map[string]bool{}
	for i := 0; i+3 <= len(text); i++ {
		grams[text[i:i+3]] = true
	}
	return grams
}
