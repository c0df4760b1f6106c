package wavescan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"model-paddle/magefiles/internal/sys/store"
)

// Site is a line, compiled under HIP, whose result may depend on the width of a wave.
type Site struct {
	File string // from the top of the tree
	Line int
	Text string // without comments, and with single spaces
}

func (s Site) String() string {
	return fmt.Sprintf("%s:%d: %.100s [%s]", s.File, s.Line, s.Text, s.mark())
}

// mark identifies the site in the list of reviews. It is a hash of the text, so it survives a move of the line.
func (s Site) mark() string { return store.Fingerprint(s.Text)[:6] }

const widthName = `(?i:\w*(?:(?:warp|wave|wavefront)_?(?:size|width)|` +
	`half_?warp|(?:threads|lanes)_?per_?(?:warp|wave))\w*)`

var sitePattern = regexp.MustCompile(strings.Join([]string{
	`^# ?define ` + widthName + ` .*\b(?:16|32|64)[uUlL]*\b`, // a fixed width
	widthName + ` ?(?:= |=\b|\{).*\b(?:16|32|64)[uUlL]*\b`,
	// the hardware's width, which a fixed launch may not match
	`\bwarpSize\b|\b__AMDGCN_WAVEFRONT_SIZE`,
	// exchanges between lanes
	`\b(?:__shfl|__ballot|CudaShuffle)\w* ?[(<]|\b__(?:any|all|activemask|lane_id)\(`,
}, "|"))

// mayHoldSite is much quicker than sitePattern, and spares it nearly all of a tree.
func mayHoldSite(text string) bool {
	words := []string{"arp", "ARP", "wave", "Wave", "WAVE",
		"__shfl", "__ballot", "CudaShuffle", "__any(", "__all(", "__activemask", "__lane_id"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func findSites(file, source string) []Site {
	if !mayHoldSite(source) {
		return nil
	}
	var sites []Site
	var open branches
	for i, line := range strings.Split(bareCode(source), "\n") {
		open.follow(line)
		if !open.compiled() || !mayHoldSite(line) {
			continue
		}
		words := strings.FieldsFunc(line, func(r rune) bool {
			return r == '\\' || unicode.IsSpace(r) || !unicode.IsPrint(r)
		})
		if text := strings.Join(words, " "); sitePattern.MatchString(text) {
			sites = append(sites, Site{File: file, Line: i + 1, Text: text})
		}
	}
	return sites
}

// bareCode drops comments and the contents of literals, and keeps the line numbers.
func bareCode(source string) string {
	var code strings.Builder
	for {
		start := strings.IndexAny(source, `/"'`)
		if start < 0 {
			return code.String() + source
		}
		code.WriteString(source[:start])
		skipped := source[start : start+opaqueLength(source[start:])]
		if len(skipped) == 1 {
			code.WriteString(skipped)
		} else {
			code.WriteString(" " + strings.Repeat("\n", strings.Count(skipped, "\n")))
		}
		source = source[start+len(skipped):]
	}
}

// opaqueLength measures the comment or literal that text begins with. It is 1 for a lone slash or quote.
func opaqueLength(text string) int {
	switch {
	case strings.HasPrefix(text, "//"):
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment)
	case strings.HasPrefix(text, "/*"):
		comment, _, _ := strings.Cut(text[2:], "*/")
		return min(len(comment)+len("/**/"), len(text))
	case text[0] == '/':
		return 1
	}
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 1
}
