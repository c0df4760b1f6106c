package dist

import (
	"slices"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/sys/run"
)

func TestTheToolHoldsNoTestMachinery(t *testing.T) {
	for _, tags := range []string{"", "mage"} {
		out, err := run.Command("go", "list", "-deps", "-tags="+tags, "model-paddle/magefiles").Output(t.Context())
		packages := strings.Fields(out)
		if err != nil || !slices.Contains(packages, "model-paddle/magefiles/internal/dev/bench") {
			t.Fatalf("tags %q: %v\n%s", tags, err, out)
		}
		for _, name := range packages {
			top, _, _ := strings.Cut(name, "/")
			if top == "testing" || name == "net/http/httptest" || strings.Contains(name, "/dev/fakes/") {
				t.Errorf("with tags %q, the tool imports %s", tags, name)
			}
		}
	}
}
