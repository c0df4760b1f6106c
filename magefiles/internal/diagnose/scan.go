package diagnose

import (
	"bytes"
	"io"
)

// scanner follows a log line by line. It divides it into blocks, each the output of one build step, and
// takes from each the lines that name a cause or, failing those, the first error.
type scanner struct {
	set *ruleSet
	matcher
	ledger
	stamps *stamps // nil leaves stamp logs unread

	block block
	claim claim
	cmake cmakeMessage
	// quotedBelow, when not 0, says that the next line is source code if it is indented at least this far.
	quotedBelow int
	// failing says that a step of the current run has failed, so no later success can be its retry.
	failing bool
	// halted says that a build tool has given up: the next progress line shows whether a new run has begun.
	halted bool
}

// block is one step's output.
type block struct {
	step      []byte // what Ninja said had failed; empty in any other block
	command   bool   // the next line is Ninja's copy of the command
	explained bool   // a specific line has been found
	// until is the line at which an explanation that the run may have survived stops hiding later errors.
	until int
	best  sighting // the most telling line so far, while nothing explains the block
	last  sighting // the last line of output, for a failed step that printed no error
}

func newScanner(set *ruleSet) *scanner {
	return &scanner{set: set, matcher: newMatcher(set), ledger: newLedger()}
}

func (s *scanner) read(r io.Reader, firstLine int) error {
	err := eachLine(r, firstLine, s.visit)
	s.endCMakeMessage()
	s.endBlock()
	s.release()
	return err
}

func (s *scanner) visit(l line) {
	body := unindented(l.text)
	if len(body) == 0 {
		return
	}
	indent, quotedBelow := len(l.text)-len(body), s.quotedBelow
	s.quotedBelow = 0
	if indent == 0 {
		s.endCMakeMessage()
	}
	if s.followBuild(l) || s.cmake.warning || quotedBelow > 0 && indent >= quotedBelow || isQuotedSource(body) || isIncludeChain(l.text, body) {
		return
	}
	if hasPrefix(body, `File "`) { // a frame of a Python traceback
		s.quotedBelow = indent + 1
	}
	level, place, message := diagnostic(l.text)
	if level == remark {
		s.quotedBelow = 1
		return
	}
	if s.followCMake(l, body) {
		return
	}
	if s.block.until > 0 && l.number > s.block.until {
		s.block.explained, s.block.until = false, 0
	}
	wanted := s.block.wants()
	if hasPrefix(l.text, "-- ") { // CMake's status lines tell of many things not found, none of them a failure
		wanted = specific
	}
	if v, ok := s.match(l.text, ignored, wanted); ok {
		s.take(v, l, sourceFile(place), message)
	} else if len(s.block.step) > 0 && wanted > unknown {
		s.block.last.set(plain(unknown), l, nil, body)
	}
	if level == fault {
		s.quotedBelow = 1
	}
}

// followBuild keeps track of Ninja's and make's steps, and reports whether the line has nothing more to tell.
func (s *scanner) followBuild(l line) bool {
	if ninja, first, last, ok := progress(l.text); ok {
		if ninja || s.halted || last {
			s.endBlock()
		}
		if ninja {
			s.claimProgress(first, last)
		}
		// A step's own build tool also says that it stops, but then the outer one counts on from where it was.
		if s.halted && first {
			s.beginRun()
		}
		if s.halted = false; last {
			s.succeed()
		}
		return true
	}
	if step, ok := failedStep(l.text); ok {
		// Ninja names a step before its failure, so a second failure in a block is that of a build inside the step.
		if s.failing = true; len(s.block.step) == 0 || s.block.explained || s.block.best.rank() <= unknown {
			s.endBlock()
			s.block.step = append(s.block.step, step...)
		}
		s.claimStep(step)
		v, known := s.match(l.text, specific, unknown)
		// A vague guess from a claimed step's name would hide its error, and only one of a download adds anything.
		if !known || s.claim.rule != nil && v.role == vague && v.kind() != Network {
			v = plain(aftermath)
		}
		s.take(v, l, nil, []byte("FAILED"))
		s.block.command = true
		return true
	}
	command := s.block.command
	s.block.command = false
	return command && isCommand(l.text) || hasPrefix(l.text, "$ ") || hasPrefix(l.text, "+ ")
}

// isCommand tells Ninja's copy of a command from the message that stands in its place in a shortened log.
func isCommand(text []byte) bool {
	return hasPrefix(text, "cd ") || hasPrefix(text, ": && ") || !bytes.Contains(text, []byte(": ")) && bytes.Contains(text, []byte(" -"))
}

// wants is the first role that could add nothing to the block.
func (b *block) wants() role {
	switch {
	case b.explained || b.best.inSource():
		return vague
	case b.best.rank() <= unknown:
		return unknown
	}
	return aftermath + 1
}

// take acts on a line that matched.
func (s *scanner) take(v verdict, l line, file, message []byte) {
	switch b := &s.block; v.role {
	case ignored:
	case recovered:
		if s.halted && hasPrefix(l.text, "ninja: ") { // a new run with nothing left to do
			s.endBlock()
			s.beginRun()
		}
		s.succeed()
	case stopped:
		s.stop(l)
	case specific:
		// An earlier error in a source file is a fault of its own. Any other only announced this line.
		if b.best.inSource() {
			s.record(&b.best, b.step)
		}
		s.hold(v, l, file, nil)
		s.record(&b.best, b.step)
		b.best.held, b.explained, b.until = false, true, 0
		if v.rule.Survivable && len(b.step) == 0 {
			b.until = l.number + 50
		}
	default:
		if v.role < b.wants() && v.role < b.best.rank() {
			s.hold(v, l, file, message)
		}
	}
}

func (s *scanner) hold(v verdict, l line, file, message []byte) {
	best := &s.block.best
	if best.set(v, l, file, message); len(file) == 0 && s.cmake.open {
		best.file, best.inCMake = append(best.file, s.cmake.file...), true
		if len(s.cmake.starts) > 1 && (len(s.cmake.text) <= longestShown || v.role == unknown) {
			best.whole = append(best.whole, s.cmake.text[:min(len(s.cmake.text), 4<<10)]...)
		}
	}
}

// stop handles a tool's last words, which may still hold a clue: make names the target that failed.
func (s *scanner) stop(l line) {
	v, ok := s.match(l.text, specific, unknown)
	if !ok {
		v = plain(aftermath)
	}
	s.take(v, l, nil, []byte("stopped"))
	s.endBlock()
	if hasPrefix(l.text, "ninja: ") {
		s.release()
	}
	if hasPrefix(l.text, "--") { // CMake's, after which a configure that passes is the retry
		if !s.failing {
			s.nextRun()
		}
		return
	}
	s.failing, s.halted = true, !bytes.Contains(l.text, []byte("]: ***"))
}

func (s *scanner) beginRun() {
	s.nextRun()
	s.failing, s.halted = false, false
}

func (s *scanner) succeed() {
	if !s.failing {
		s.endBlock()
		s.claim.best.held, s.claim.network.held = false, false
		s.forgive()
	}
}

func (s *scanner) endBlock() {
	b := &s.block
	switch {
	case b.explained:
	case b.best.rank() == aftermath && b.last.held:
		s.record(&b.last, b.step)
	case b.best.held:
		s.record(&b.best, b.step)
	}
	b.step, b.command, b.explained, b.until = b.step[:0], false, false, 0
	b.best.held, b.last.held = false, false
}
