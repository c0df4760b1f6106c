package diagnose

import (
	"path"
	"regexp"
	"strings"
)

var (
	// An object's name spells out its source: DIR/CMakeFiles/TARGET.dir/SUB/NAME.o, and FindHIP adds TARGET_generated_.
	objectName = regexp.MustCompile(`^(.*?)CMakeFiles/[^/]+\.dir/(.*/)?(?:\w+_generated_)?([^/]+)\.o$`)
	stampName  = regexp.MustCompile(`extern_(\w+)-stamp/`)
)

// patchedFile names the edited file that the failure is in: the file of the message, the step's source, or the
// CMake file that drives a third party.
func (c *cause) patchedFile(groups map[string][]string) (string, []string) {
	step := ""
	if len(c.steps) > 0 {
		step = c.steps[0]
	}
	// A third party has files of the same names as Paddle's, such as cmake/hip.cmake.
	suspects := []string{c.file, strings.ReplaceAll(objectName.ReplaceAllString(step, "$1$2$3"), "__/", "../")}
	if project := stampName.FindStringSubmatch(c.log + " " + step + " " + c.text); project != nil {
		suspects = []string{"cmake/external/" + project[1] + ".cmake"}
	}
	for _, suspect := range suspects {
		for tail := path.Clean(suspect); tail != ""; {
			if names := groups[tail]; len(names) > 0 {
				return tail, names
			}
			var dir string
			dir, tail, _ = strings.Cut(tail, "/")
			if dir == "third_party" {
				break
			}
		}
	}
	return "", nil
}
