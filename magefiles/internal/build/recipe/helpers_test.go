package recipe

import (
	"strings"
)

var radeon = Facts{Paddle: "v3.3.1", ROCm: "7.2.0", Targets: []string{"gfx1151"}}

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
