package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/joho/godotenv"
)

// entry is one setting's text and where it stands.
type entry struct{ value, place string }

var (
	assignment = regexp.MustCompile(`^(?i:(?:export|set)\s+)?([A-Za-z_][\w-]*)\s*[=:](.*)$`)
	// Group 1 is a value that is quoted as a whole, and group 2 a bare one. A comment may follow either.
	valueText    = regexp.MustCompile(`^\s*(?:("(?:[^"\\]|\\.)*"|'[^']*')\s*(?:#.*)?|([^"'\s#].*?)??(?:(?:^|\s+)#.*)?)$`)
	shellDefault = regexp.MustCompile(`^("?)\$\{(\w+):?-(.*)\}("?)$`)
	homeVariable = regexp.MustCompile(`\$HOME\b|\$\{HOME\}`)
)

// parse reads a settings file a line at a time, so that an error has a number and never echoes
// a value, which could be a token. godotenv alone does neither.
func parse(name, text, home string) (entries map[string]entry, warnings []string, err error) {
	entries = map[string]entry{}
	var problems []error
	for index, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(strings.NewReplacer("\u00a0", " ", "\ufeff", "").Replace(line))
		if line == "" || line[0] == '#' {
			continue
		}
		place := fmt.Sprintf("%s:%d", name, index+1)
		key, value, err := parseLine(line, home)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", place, err))
			if len(problems) == 10 {
				break
			}
			continue
		}
		if earlier := entries[key]; earlier.value != "" && earlier.value != value {
			warnings = append(warnings,
				fmt.Sprintf("%s: %s replaces the value at %s. Delete one of the two lines", place, key, earlier.place))
		}
		if _, comment, _ := strings.Cut(line, " #"); key == "EXTRA_CMAKE_ARGS" && !strings.Contains(value, " #") &&
			optionWord.MatchString(comment) {
			warnings = append(warnings, fmt.Sprintf("%s: the options after the # in %s are a comment, and are not used. "+
				"Move the comment to a line of its own", place, key))
		}
		entries[key] = entry{value, place}
	}
	return entries, warnings, errors.Join(problems...)
}

func parseLine(line, home string) (key, value string, err error) {
	if strings.ContainsRune(line, 0) {
		return "", "", errors.New("this is not UTF-8 text. Save the file as UTF-8")
	}
	match := assignment.FindStringSubmatch(line)
	if match == nil {
		return "", "", errors.New("this is not a setting. Write KEY=value, or start the line with #")
	}
	key = strings.ToUpper(match[1])
	if !slices.Contains(Keys(), key) {
		return "", "", unknownKey(key)
	}
	parts := valueText.FindStringSubmatch(match[2])
	if parts == nil || strings.ContainsAny(parts[2], "“”‘’") {
		return "", "", fmt.Errorf("the quotes in %s do not pair up. "+
			"Put one pair of plain quotes around the whole value", key)
	}
	raw := parts[1] + parts[2]
	if copied := shellDefault.FindStringSubmatch(raw); copied != nil && strings.EqualFold(copied[2], key) {
		raw = copied[1] + copied[3] + copied[4]
	}
	if !strings.HasPrefix(raw, "'") {
		if strings.Contains(homeVariable.ReplaceAllString(raw, ""), "$") {
			return "", "", fmt.Errorf("%s holds a $, and only $HOME is expanded. Write the value out, "+
				"or put it in single quotes", key)
		}
		if strings.Contains(strings.ReplaceAll(raw, `\"`, ""), `\`) {
			return "", "", fmt.Errorf(`%s holds a backslash. Use / in paths (C:\ is /mnt/c in WSL2), `+
				`or put the value in single quotes`, key)
		}
	}
	value, err = unquote(raw, home)
	if err != nil {
		return "", "", fmt.Errorf("%s cannot be read. Put its value in single quotes", key)
	}
	return key, strings.TrimSpace(value), nil
}

// unquote hands godotenv the one value. It expands only what its own input defines, so HOME goes first.
func unquote(raw, home string) (string, error) {
	// godotenv trims every quote from a value's end, an escaped one included. A space keeps them apart.
	if inner, quoted := strings.CutSuffix(raw, `\""`); quoted {
		raw = inner + `\" "`
	}
	values, err := godotenv.Unmarshal("HOME='\x00'\nVALUE=" + raw + "\n")
	return strings.ReplaceAll(values["VALUE"], "\x00", home), err
}

func unknownKey(key string) error {
	if len(key) > 32 {
		return errors.New("this is not a setting. local.env.sample lists them all")
	}
	nearest := slices.MinFunc(Keys(), func(a, b string) int {
		return levenshtein.ComputeDistance(key, a) - levenshtein.ComputeDistance(key, b)
	})
	if levenshtein.ComputeDistance(key, nearest) <= len(nearest)/3 || strings.Contains(nearest, key) {
		//nolint:staticcheck // a question ends with its mark
		return fmt.Errorf("%s is not a setting. Did you mean %s?", key, nearest)
	}
	return fmt.Errorf("%s is not a setting. Delete the line; if another program needs it, export it in your shell. "+
		"local.env.sample lists the settings", key)
}
