package diagnose

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
)

// sighting is a line that shows a failure. Its buffers are reused, since a log may have millions.
type sighting struct {
	verdict
	held    bool
	text    []byte // the line, or the part of a long one around verdict.at
	number  int
	file    []byte // the file that the message is about
	inCMake bool   // that file is CMake's, not a compiler's
	message []byte // what tells one unknown error from another
	whole   []byte // CMake's message, where the line is a piece of one
	log     string // the stamp log that it is from
}

func (s *sighting) set(v verdict, l line, file, message []byte) {
	const around = 2 << 10 // much more than is shown, so that no secret is cut before it can be recognised
	start := max(0, v.at-around)
	s.verdict, s.held, s.number, s.inCMake = v, true, l.number, false
	s.at -= start
	s.text = append(s.text[:0], l.text[start:min(len(l.text), v.at+around)]...)
	s.file, s.whole = append(s.file[:0], file...), s.whole[:0]
	s.message = append(s.message[:0], message[:min(len(message), 200)]...)
}

func (s *sighting) clone() sighting {
	c := *s
	c.text, c.file = bytes.Clone(s.text), bytes.Clone(s.file)
	c.message, c.whole = bytes.Clone(s.message), bytes.Clone(s.whole)
	return c
}

// rank is the role, or worse than any when nothing is held.
func (s *sighting) rank() role {
	if !s.held {
		return aftermath + 1
	}
	return s.role
}

func (s *sighting) inSource() bool { return s.rank() == unknown && len(s.file) > 0 && !s.inCMake }

// entry is one cause, with its first sighting.
type entry struct {
	sighting
	order, run int
	steps      []string // the first few that it stopped
	stepCount  int
	lastStep   []byte
	forgiven   bool // the log went on to succeed
}

// mayPass says whether a run can print this and still succeed.
func (e *entry) mayPass() bool { return e.rule == nil || e.rule.Survivable }

// ledger gathers sightings by cause, in bounded memory.
type ledger struct {
	known    map[advice]*entry
	unknowns map[string]*entry // by message
	live     []*entry          // those not forgiven
	run      int               // counts the times that a tool gave up and was started again
	order    int
	// admitted counts this run's causes by sort, so that noise cannot crowd out the failure.
	admitted map[quota]int
	omitted  int // sightings of causes past the limit
}

type quota struct{ known, failedStep bool }

const (
	maxCauses = 30 // of each sort
	maxSteps  = 20
)

func newLedger() ledger {
	return ledger{known: map[advice]*entry{}, unknowns: map[string]*entry{}, admitted: map[quota]int{}}
}

func (l *ledger) record(s *sighting, step []byte) {
	var e *entry
	if s.rule != nil {
		e = l.known[s.advice]
	} else {
		e = l.unknowns[string(s.message)]
	}
	fresh := e == nil || e.forgiven
	if e == nil {
		if e = l.admit(s, len(step) > 0); e == nil {
			return
		}
	}
	if fresh {
		l.live = append(l.live, e)
	}
	// A cause counts from the latest run, and from a step that failed rather than one that only printed it.
	if fresh || e.run != l.run || e.stepCount == 0 && len(step) > 0 {
		l.order++
		kept := *s
		kept.text, kept.file = append(e.text[:0], s.text...), append(e.file[:0], s.file...)
		kept.message, kept.whole = append(e.message[:0], s.message...), append(e.whole[:0], s.whole...)
		*e = entry{sighting: kept, order: l.order, run: l.run, steps: e.steps[:0], lastStep: e.lastStep[:0]}
	}
	if len(step) > 0 && string(step) != string(e.lastStep) {
		e.lastStep = append(e.lastStep[:0], step...)
		if e.stepCount++; len(e.steps) < maxSteps {
			e.steps = append(e.steps, string(step))
		}
	}
}

// admit makes an entry for a new cause, or gives nil past the limit.
func (l *ledger) admit(s *sighting, failedStep bool) *entry {
	q := quota{s.rule != nil, failedStep}
	if l.admitted[q] >= maxCauses {
		l.omitted++
		return nil
	}
	l.admitted[q]++
	if len(l.known)+len(l.unknowns) > 10*maxCauses {
		stale := func(e *entry) bool { return e.forgiven || e.run < l.run }
		maps.DeleteFunc(l.known, func(_ advice, e *entry) bool { return stale(e) })
		maps.DeleteFunc(l.unknowns, func(_ string, e *entry) bool { return stale(e) })
		l.live = slices.DeleteFunc(l.live, stale)
	}
	e := &entry{}
	if q.known {
		l.known[s.advice] = e
	} else {
		l.unknowns[string(s.message)] = e
	}
	return e
}

func (l *ledger) nextRun() {
	l.run++
	l.omitted = 0
	clear(l.admitted)
}

// forgive follows a success, which shows that earlier runs were retried, and that this run's doubtful lines did no harm.
func (l *ledger) forgive() {
	clear(l.admitted)
	l.live = slices.DeleteFunc(l.live, func(e *entry) bool {
		if e.forgiven = e.run < l.run || e.mayPass(); !e.forgiven {
			l.admitted[quota{true, e.stepCount > 0}]++
		}
		return e.forgiven
	})
}

// ranked gives the causes that stand, the root first.
func (l *ledger) ranked() []*entry {
	found := slices.Clone(l.live)
	uninformed := func(e *entry) bool { return e.role == aftermath || e.role == vague && e.mayPass() }
	if len(found) > 0 && every(found, uninformed) {
		// It failed after all, and nothing says why: the success was some other job's.
		for _, e := range slices.Concat(slices.Collect(maps.Values(l.known)), slices.Collect(maps.Values(l.unknowns))) {
			if e.forgiven && e.run == found[0].run && !uninformed(e) {
				found = append(found, e)
			}
		}
	}
	inFailedStep := func(e *entry) bool { return e.stepCount > 0 }
	if slices.ContainsFunc(found, func(e *entry) bool { return inFailedStep(e) && e.run == l.run && e.role != aftermath }) {
		found = slices.DeleteFunc(found, func(e *entry) bool { return !inFailedStep(e) && e.mayPass() })
	}
	if !every(found, func(e *entry) bool { return e.role == aftermath }) {
		found = slices.DeleteFunc(found, func(e *entry) bool { return e.role == aftermath && !inFailedStep(e) })
	}
	slices.SortFunc(found, func(a, b *entry) int {
		return cmp.Or(b.run-a.run, a.doubt()-b.doubt(), a.order-b.order)
	})
	if len(found) > 0 && found[0].role == aftermath && !inFailedStep(found[0]) {
		return found[:1] // each tool above the first repeats that it failed
	}
	return found
}

// doubt ranks an entry as a root cause, the likeliest at 0.
func (e *entry) doubt() int {
	switch {
	case e.role == aftermath:
		return 3
	case e.role == vague:
		return 2
	case e.stepCount == 0:
		return 1
	}
	return 0
}

func every(entries []*entry, is func(*entry) bool) bool {
	return !slices.ContainsFunc(entries, func(e *entry) bool { return !is(e) })
}
