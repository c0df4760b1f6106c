package release

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/klauspost/compress/zip"

	"model-paddle/magefiles/internal/sys/redact"
)

// jsonString matches a string, with the colon after it if it is a key.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`)

// redactJSON cleans a document's string values and leaves every other byte as it is, unknown fields too.
func redactJSON(document []byte) []byte {
	return jsonString.ReplaceAllFunc(document, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil {
			return literal
		}
		if clean := redact.Text(text); clean != text {
			literal, _ = json.Marshal(clean)
		}
		return literal
	})
}

// secret is text that must not be in a file which cannot be redacted without breaking it.
type secret struct{ text, what string }

type secrets []secret

// secretsOf lists the token and the builder's own folders. A bare user name cannot be sought in code: it may be any word.
func secretsOf(token, cache string) secrets {
	var list secrets
	if len(token) >= 8 {
		list = append(list, secret{token, "your GitHub token"})
	}
	// Root's home names nobody, and Paddle's own files mention it.
	if home := strings.TrimRight(os.Getenv("HOME"), "/"); home != "" && home != "/root" {
		list = append(list, secret{home + "/", "your home path"})
	}
	if !strings.HasPrefix(cache, "/root/") && redact.Text(cache) != cache {
		list = append(list, secret{cache + "/", "the cache's path, which has your name in it"})
	}
	return list
}

// in names the first secret in data, or returns "".
func (s secrets) in(data []byte) string {
	for _, one := range s {
		if bytes.Contains(data, []byte(one.text)) {
			return one.what
		}
	}
	return ""
}

// checkWheel refuses a wheel that holds a secret. Compilers write the paths of source files into libraries.
func (s secrets) checkWheel(ctx context.Context, path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	buffer := make([]byte, scanWindow)
	for _, file := range archive.File {
		content, err := file.Open()
		if err != nil {
			return err
		}
		found, err := s.scan(ctx, content, buffer)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
		if found != "" {
			return fmt.Errorf("%s in the wheel holds %s. Build the release outside your home folder: "+
				"set MODEL_PADDLE_CACHE=/var/tmp/model-paddle in local.env and run `go tool mage rebuild`", file.Name, found)
		}
	}
	return nil
}

const (
	scanWindow  = 1 << 20
	scanOverlap = 4096 // the longest path
)

func (s secrets) scan(ctx context.Context, content io.Reader, buffer []byte) (string, error) {
	for kept := 0; ctx.Err() == nil; kept = copy(buffer, buffer[len(buffer)-scanOverlap:]) {
		n, err := io.ReadFull(content, buffer[kept:])
		if found := s.in(buffer[:kept+n]); found != "" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return found, nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

// cleanPatch redacts a patch's author and message. Its diff has to stay exact, so a secret there is refused.
func (s secrets) cleanPatch(name string, patch []byte) ([]byte, error) {
	start := max(0, bytes.Index(patch, []byte("\ndiff --git ")))
	diff := patch[start:]
	found := s.in(diff)
	// In code, pad_token=0 is an argument and no secret.
	if strings.Count(redact.Text(strings.ReplaceAll(string(diff), "=", " ")), "[token]") > bytes.Count(diff, []byte("[token]")) {
		found = "a token"
	}
	if found != "" {
		return nil, fmt.Errorf("the exported patch %s holds %s. Take it out of patches/, commit, and run `go tool mage rebuild`", name, found)
	}
	return append([]byte(redact.Text(string(patch[:start]))), diff...), nil
}
