package diagnose

import "bytes"

// claim is a failed step that a rule explains as a whole. Its errors would mislead one by one, since the advice
// for them is meant for Paddle's own files. So they are held back until the step's output ends, and make one finding.
type claim struct {
	rule *rule // nil while no step is claimed
	step []byte
	// built says that the step has started a Ninja of its own, and building that this has steps left.
	built, building bool

	best    sighting // the most telling line
	network sighting // reported as well, since another try may pass
	excused bool     // the host ran out of memory or disk, which says nothing against the step
}

// claimant is the rule for a failed step, a stamp log or a CMake file of this name, or nil.
func (set *ruleSet) claimant(name []byte) *rule {
	for _, p := range set.steps {
		if p.Match(name) {
			return p.rule
		}
	}
	return nil
}

// claimStep follows Ninja's naming of a failed step.
func (s *scanner) claimStep(step []byte) {
	if s.claim.built {
		return // it is a step of the build inside the claimed one
	}
	s.release()
	if rule := s.set.claimant(step); rule != nil {
		s.claim = claim{rule: rule, step: bytes.Clone(step)}
	}
}

// claimProgress follows a progress line of Ninja's. One inside the step counts from the start, and the outer one on.
func (s *scanner) claimProgress(first, last bool) {
	if c := &s.claim; c.rule != nil && (first || c.building) {
		c.built, c.building = true, !last
	} else {
		s.release()
	}
}

// record enters a sighting in the ledger, unless it is part of a claim.
func (s *scanner) record(seen *sighting, step []byte) {
	if s.claim.rule == nil && seen.inCMake {
		s.claim = claim{rule: s.set.claimant(seen.file), step: step}
		defer s.release()
	}
	c := &s.claim
	if c.rule == nil {
		s.ledger.record(seen, step)
		return
	}
	switch kind := seen.kind(); {
	case kind == OutOfMemory || kind == DiskFull:
		c.excused = true
		s.ledger.record(seen, c.step)
	case kind == Network && !c.network.held:
		c.network = seen.clone()
	}
	if seen.rank() < c.best.rank() {
		c.best = seen.clone()
	}
}

// release ends the claim, and enters what it held back.
func (s *scanner) release() {
	c := &s.claim
	if c.rule == nil {
		return
	}
	if c.best.held && !c.excused {
		c.best.verdict = verdict{specific, c.rule, advice{c.rule.Cause, c.rule.Fix}, c.best.at}
		s.ledger.record(&c.best, c.step)
	}
	if c.network.held {
		s.ledger.record(&c.network, c.step)
	}
	*c = claim{}
}
