package diagnose

// matcher finds the first pattern that a line matches.
type matcher struct {
	patterns []pattern
	sieve    sieve
	streaks  []streak // by pattern
}

// streak is a pattern's run of matches with no miss between them.
type streak struct {
	length int
	last   advice
}

// advice is a rule's text, filled in. Lines with equal advice are one finding.
type advice struct{ cause, fix string }

// verdict is what a line matched.
type verdict struct {
	role role
	rule *rule // nil for a sign
	advice
	at int // roughly where in the line
}

func (v verdict) kind() Kind {
	if v.rule == nil {
		return Unknown
	}
	return v.rule.Kind
}

// plain is the verdict on a line that its place in the log gave away, rather than a pattern.
func plain(role role) verdict { return verdict{role: role} }

const (
	// A pattern is tried only this far each way from its fixed text, since a compiler's line can run to megabytes.
	reach = 600
	// After this many matches in a row, a pattern's fixed text is taken as a match, but for spot checks.
	// By then the diagnosis is long settled, and a gigabyte of errors would take minutes.
	trustAfter, spotCheck = 10_000, 256
)

func newMatcher(set *ruleSet) matcher {
	return matcher{set.patterns, set.filter.newSieve(), make([]streak, len(set.patterns))}
}

// match tries the patterns whose role is at least from and less than to.
func (m *matcher) match(text []byte, from, to role) (verdict, bool) {
	for _, c := range m.sieve.sift(text) {
		p, run := &m.patterns[c.pattern], &m.streaks[c.pattern]
		if p.role < from || p.role >= to {
			continue
		}
		if run.length++; run.length > trustAfter && run.length%spotCheck != 0 {
			return verdict{p.role, p.rule, run.last, c.at}, true
		}
		start := max(0, c.at-reach)
		near := text[start:min(len(text), c.at+reach)]
		found := p.FindSubmatchIndex(near)
		if found == nil {
			run.length = 0
			continue
		}
		if p.rule != nil {
			run.last = advice{p.fill(p.rule.Cause, near, found), p.fill(p.rule.Fix, near, found)}
		}
		return verdict{p.role, p.rule, run.last, c.at}, true
	}
	return verdict{}, false
}
