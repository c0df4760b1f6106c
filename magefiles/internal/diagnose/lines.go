package diagnose

import (
	"bytes"
	"io"
)

// line is one line of a log, without colour codes. Its text is valid until the next is read.
type line struct {
	text   []byte
	number int
}

// eachLine calls visit for every line, in bounded memory. A line longer than the buffer comes in
// overlapping pieces, and one that a progress meter redrew comes once for each drawing.
func eachLine(r io.Reader, number int, visit func(line)) error {
	const overlap = 4 << 10
	buffer := make([]byte, 256<<10)
	var cleaned []byte
	emit := func(text []byte) {
		for len(text) > 0 {
			piece := text
			if end := bytes.IndexByte(text, '\r'); end >= 0 {
				piece, text = text[:end], text[end+1:]
			} else {
				text = nil
			}
			if bytes.IndexByte(piece, escape) >= 0 {
				cleaned = appendPlain(cleaned[:0], piece)
				piece = cleaned
			}
			visit(line{withoutStamp(piece), number})
		}
	}
	for held := 0; ; {
		n, err := r.Read(buffer[held:])
		rest := buffer[:held+n]
		for searched := held; ; searched = 0 {
			end := bytes.IndexByte(rest[searched:], '\n')
			if end < 0 {
				break
			}
			emit(rest[:searched+end])
			rest = rest[searched+end+1:]
			number++
		}
		if err != nil {
			emit(rest)
			if err == io.EOF {
				return nil
			}
			return err
		}
		if len(rest) == len(buffer) {
			emit(rest)
			rest = rest[len(rest)-overlap:]
		}
		if held = len(rest); held > 0 && &rest[0] != &buffer[0] {
			copy(buffer, rest)
		}
	}
}

const escape = 0x1b

// appendPlain drops terminal codes: colours, erasures, and the links that gcc puts around option names.
func appendPlain(out, text []byte) []byte {
	for {
		start := bytes.IndexByte(text, escape)
		if start < 0 {
			return append(out, text...)
		}
		out, text = append(out, text[:start]...), text[start+1:]
		end := 0
		switch {
		case len(text) == 0:
		case text[0] == '[':
			for end = 1; end < len(text) && text[end] < '@'; end++ {
			}
			end++
		case text[0] == ']':
			end = bytes.IndexAny(text, "\x07\\") + 1
		case text[0] == '(':
			end = 2
		}
		text = text[min(end, len(text)):]
	}
}

// withoutStamp drops what GitHub Actions ("2026-01-02T03:04:05.678Z ") and Docker ("#7 12.3 ") put before each line.
func withoutStamp(text []byte) []byte {
	words := 0
	switch {
	case len(text) > 20 && text[4] == '-' && text[10] == 'T' && isDigit(text[0]):
		words = 1
	case len(text) > 6 && text[0] == '#' && isDigit(text[1]):
		if _, rest := cutNumber(text[1:]); len(rest) > 2 && rest[0] == ' ' && isDigit(rest[1]) {
			if _, rest = cutNumber(rest[1:]); len(rest) > 0 && rest[0] == '.' {
				words = 2
			}
		}
	}
	for range words {
		_, text, _ = bytes.Cut(text, []byte(" "))
	}
	return text
}

func isDigit(b byte) bool { return b-'0' < 10 }

// cutNumber gives -1 when text does not start with a digit.
func cutNumber(text []byte) (int, []byte) {
	number, i := 0, 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		number = number*10 + int(text[i]-'0')
	}
	if i == 0 {
		return -1, text
	}
	return number, text[i:]
}
