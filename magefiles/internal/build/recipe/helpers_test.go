package recipe

import (
	"strings"
	"testing"
)

var radeon = Facts{Paddle: "v3.3.1", ROCm: "7.2.0", Targets: []string{"gfx1151"}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func failsWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func statuses(report Report) string {
	var all []string
	for _, result := range report.Groups {
		all = append(all, result.Name+"="+result.Status)
	}
	return strings.Join(all, " ")
}

func with(facts Facts, enable ...string) Facts {
	facts.Enable = enable
	return facts
}

func instinct() Facts {
	facts := radeon
	facts.Targets = []string{"gfx942"}
	return facts
}
