package diagnose

import "bytes"

// cmakeMessage is an error or warning of CMake's: a heading, then indented text that is wrapped at any space.
type cmakeMessage struct {
	inError, inWarning bool
	file               string
	text               []byte // an error's lines, joined
	starts             []lineStart
}

// lineStart is where a line of the log begins in cmakeMessage.text.
type lineStart struct{ offset, number int }

const longestCMakeMessage = 4 << 10

// followCMake keeps track of CMake's messages. It reports whether the line is dealt with, and so needs no rule.
func (s *scanner) followCMake(l line, body []byte) bool {
	c := &s.cmake
	switch {
	case c.inError:
		if len(c.text) < longestCMakeMessage {
			c.starts = append(c.starts, lineStart{len(c.text), l.number})
			c.text = append(c.text, bytes.TrimSpace(body[:min(len(body), longestCMakeMessage)])...)
			c.text = append(c.text, ' ')
		}
	case hasPrefix(l.text, "CMake Warning"), hasPrefix(l.text, "CMake Deprecation Warning"):
		c.inWarning = true
		return true
	case hasPrefix(l.text, "CMake Error") && bytes.HasSuffix(bytes.TrimSpace(l.text), []byte(":")):
		_, place, _ := bytes.Cut(l.text, []byte(" at "))
		file, _, _ := bytes.Cut(place, []byte(":"))
		c.inError, c.file = true, string(file[:min(len(file), longestPlace)])
		s.handle(match{role: followOn}, l, nil, []byte("CMake Error"))
		return true
	}
	return s.followStamp(body)
}

// annotate gives a line of a CMake error the file and the text of that error, unless it names a file of its own.
func (c *cmakeMessage) annotate(e *errorLine) *errorLine {
	if c.inError && e.file == "" {
		e.file, e.inCMake = c.file, true
		if len(c.starts) > 1 && (len(c.text) <= longestShown || e.role == unknown) {
			e.cmakeMessage = string(c.text[:min(len(c.text), longestCMakeMessage)])
		}
	}
	return e
}

// endCMakeMessage tries the rules on an error's joined text, if none matched its single lines.
func (s *scanner) endCMakeMessage() {
	c := &s.cmake
	if len(c.starts) > 0 && !s.block.explained {
		m, ok := s.set.match(c.text, specific, followOn)
		if !ok {
			m = match{role: unknown}
		}
		l := c.lineAt(m.at)
		m.at = 0
		s.handle(m, l, nil, l.text)
	}
	*c = cmakeMessage{}
}

// lineAt is the line of the log that holds this offset of the joined text.
func (c *cmakeMessage) lineAt(offset int) line {
	i, end := len(c.starts)-1, len(c.text)
	for ; c.starts[i].offset > offset; i-- {
		end = c.starts[i].offset
	}
	return line{c.text[c.starts[i].offset:end], c.starts[i].number}
}
