package diagnose

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
)

// stamps finds the logs in which CMake hides a third party's output. The main log only points to them.
type stamps struct {
	ctx      context.Context
	roots    []string // folders that may hold third_party, if the build has moved
	followed int
}

// followStamp reads the logs that a line such as "/b/third_party/x/src/extern_x-stamp/extern_x-build-*.log" names.
// It reports whether they explain the failure. A step that passed names its logs too, with the word "succeeded".
func (s *scanner) followStamp(body []byte) bool {
	const maxFollowed = 100
	body = bytes.TrimRight(body, " ")
	if s.stamps == nil || s.stamps.followed >= maxFollowed || !bytes.HasSuffix(body, []byte(".log")) ||
		!bytes.Contains(body, []byte("-stamp/")) || bytes.Contains(body, []byte("succeeded")) {
		return false
	}
	s.stamps.followed++
	var best []*cause
	for _, path := range s.stamps.find(strings.TrimSpace(strings.TrimPrefix(string(body), "See also"))) {
		inner := newScanner(s.set)
		if inner.readFile(s.stamps.ctx, path, 0) != nil {
			continue // the rule on third parties then says which logs to ask for
		}
		if found := inner.causes.ranked(); len(found) > 0 && (best == nil || found[0].role < best[0].role) {
			for _, e := range found {
				e.log = path
			}
			best = found
		}
	}
	if len(best) == 0 || best[0].role == followOn {
		return false
	}
	for _, e := range best {
		s.record(e.errorLine, s.block.step)
	}
	s.block.explained, s.block.explainedUntil = true, 0
	return true
}

// find lists the files that match, "-err.log" before "-out.log". Only the last part of the name is a pattern.
func (s *stamps) find(named string) []string {
	dir, glob := filepath.Split(named)
	if !strings.HasSuffix(dir, "-stamp/") {
		return nil
	}
	dirs := []string{dir}
	if at := strings.LastIndex(dir, "third_party/"); at >= 0 {
		for _, root := range s.roots {
			dirs = append(dirs, filepath.Join(root, dir[at:]))
		}
	}
	for _, dir := range dirs {
		var paths []string
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if ok, _ := filepath.Match(glob, entry.Name()); ok && entry.Type().IsRegular() {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
		if len(paths) > 0 {
			return paths
		}
	}
	return nil
}
