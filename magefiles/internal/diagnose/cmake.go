package diagnose

import "bytes"

// cmakeMessage is an error or warning of CMake's: a heading, then indented text that is wrapped at any space.
type cmakeMessage struct {
	open, warning bool
	file          []byte
	text          []byte // an error's lines, joined
	starts        []lineStart
}

type lineStart struct{ offset, number int }

// followCMake reports whether the line has nothing more to tell.
func (s *scanner) followCMake(l line, body []byte) bool {
	m := &s.cmake
	switch {
	case m.open:
		const enough = 4 << 10
		if len(m.text) < enough {
			m.starts = append(m.starts, lineStart{len(m.text), l.number})
			m.text = append(append(m.text, bytes.TrimSpace(body[:min(len(body), enough)])...), ' ')
		}
	case hasPrefix(l.text, "CMake Warning"), hasPrefix(l.text, "CMake Deprecation Warning"):
		m.warning = true
		return true
	case hasPrefix(l.text, "CMake Error") && bytes.HasSuffix(bytes.TrimSpace(l.text), []byte(":")):
		_, place, _ := bytes.Cut(l.text, []byte(" at "))
		file, _, _ := bytes.Cut(place, []byte(":"))
		m.open, m.file = true, append(m.file, file[:min(len(file), 1000)]...)
		s.take(plain(aftermath), l, nil, []byte("CMake Error"))
		return true
	}
	return s.followStamp(body)
}

// endCMakeMessage tries the rules on an error as one line, if none matched its lines apart.
func (s *scanner) endCMakeMessage() {
	m := &s.cmake
	if m.warning = false; !m.open {
		return
	}
	if len(m.starts) > 0 && !s.block.explained {
		v, ok := s.match(m.text, specific, aftermath+1)
		if !ok {
			v = plain(unknown)
		}
		i := len(m.starts) - 1
		for m.starts[i].offset > v.at {
			i--
		}
		end := len(m.text)
		if i+1 < len(m.starts) {
			end = m.starts[i+1].offset
		}
		text := m.text[m.starts[i].offset:end]
		v.at = 0
		s.take(v, line{text, m.starts[i].number}, nil, text)
	}
	*m = cmakeMessage{file: m.file[:0], text: m.text[:0], starts: m.starts[:0]}
}
