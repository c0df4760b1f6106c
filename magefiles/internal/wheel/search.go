package wheel

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
)

// Search returns the first file of a wheel that holds one of the texts, and that text. Both are "" if none does.
func Search(ctx context.Context, path string, texts []string) (file, text string, err error) {
	a, _, err := openWheel(path)
	if err != nil {
		return "", "", err
	}
	defer a.Close()
	var finders []*finder
	var sinks []io.Writer
	for _, text := range texts {
		f := &finder{text: []byte(text)}
		finders, sinks = append(finders, f), append(sinks, f)
	}
	for _, m := range a.members {
		content, err := m.open()
		if err != nil {
			return "", "", err
		}
		_, err = io.Copy(io.MultiWriter(sinks...), contextReader{ctx, content})
		if err := errors.Join(err, content.Close()); err != nil {
			return "", "", err
		}
		for _, f := range finders {
			if f.found {
				return m.name, string(f.text), nil
			}
			f.tail = nil // a match may not span two files
		}
	}
	return "", "", nil
}

// finder notes whether text occurs in what is written to it. Empty text never does.
type finder struct {
	text  []byte
	tail  []byte // the last bytes seen, for a match across two writes
	found bool
}

func (f *finder) Write(p []byte) (int, error) {
	if keep := len(f.text); keep > 0 && !f.found {
		f.tail = append(f.tail, p[:min(len(p), keep)]...)
		f.found = bytes.Contains(f.tail, f.text) || bytes.Contains(p, f.text)
		if len(p) > keep {
			f.tail = append(f.tail[:0], p[len(p)-keep:]...)
		}
		f.tail = slices.Delete(f.tail, 0, max(0, len(f.tail)-keep))
	}
	return len(p), nil
}
