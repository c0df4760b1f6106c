package redact

import "bytes"

const escape = 0x1b

// StripEscapes removes a terminal's escape sequences: colours, erasures, and the links that gcc puts around option
// names. Of a sequence that never ends, only the escape byte goes. Text with none is returned as it is, not copied.
func StripEscapes(text []byte) []byte {
	if bytes.IndexByte(text, escape) < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for {
		before, after, found := bytes.Cut(text, []byte{escape})
		plain = append(plain, before...)
		if !found {
			return plain
		}
		text = after[sequenceLength(after):]
	}
}

// sequenceLength measures the sequence that follows an escape byte, or gives 0 if it is not a whole one.
// No search passes the next escape byte, so text that is full of broken sequences still takes linear time.
func sequenceLength(text []byte) int {
	switch {
	case len(text) < 2:
		return 0
	case text[0] == '[': // a colour or an erasure: parameters, then a letter
		end := 1
		for end < len(text) && ' ' <= text[end] && text[end] < '@' {
			end++
		}
		if end < len(text) && '@' <= text[end] && text[end] <= '~' {
			return end + 1
		}
	case text[0] == ']': // a link or a title, ended by BEL or by ESC \
		end := bytes.IndexAny(text, "\a\x1b\n")
		if end >= 0 && text[end] == '\a' {
			return end + 1
		}
		if end >= 0 && bytes.HasPrefix(text[end:], []byte("\x1b\\")) {
			return end + 2
		}
	case text[0] == '(' && '0' <= text[1] && text[1] <= '~': // a character set, as in the output of `tput sgr0`
		return 2
	}
	return 0
}
