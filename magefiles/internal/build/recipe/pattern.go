package recipe

import (
	"regexp"
	"strconv"
	"strings"
)

// Pattern is a regular expression in which ^ and $ match at each line. The zero value is an absent key.
type Pattern struct {
	re *regexp.Regexp
}

const multiline = "(?m)"

// UnmarshalText compiles the pattern, so that TOML reports a bad one with its line.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	if len(text) > 0 {
		p.re, err = regexp.Compile(multiline + string(text))
	}
	return err
}

// MarshalText puts the pattern into the recipe's hash.
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p Pattern) String() string {
	if !p.isSet() {
		return ""
	}
	return strings.TrimPrefix(p.re.String(), multiline)
}

func (p Pattern) isSet() bool { return p.re != nil }

func (p Pattern) matches(text string) bool { return p.isSet() && p.re.MatchString(text) }

// Double braces mark a placeholder, since $1 and ${name} are CMake's own syntax.
var (
	valueRef   = regexp.MustCompile(`\{\{([a-z_]+)\}\}`)
	captureRef = regexp.MustCompile(`\{\{(\d)\}\}`)
)

// values are what a build knows and the recipe's text cannot, by placeholder name.
type values map[string]string

func (v values) expand(text string) string {
	return valueRef.ReplaceAllStringFunc(text, func(ref string) string { return v[strings.Trim(ref, "{}")] })
}

func captureNumber(ref string) int {
	number, _ := strconv.Atoi(strings.Trim(ref, "{}"))
	return number
}
