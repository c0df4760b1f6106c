package run

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is a child's environment. Its methods return changed copies.
type Env map[string]string

// Environ is this process's environment.
func Environ() Env {
	env := Env{}
	for _, entry := range os.Environ() {
		key, value, _ := strings.Cut(entry, "=")
		env[key] = value
	}
	return env
}

// With sets key, value pairs.
func (e Env) With(pairs ...string) Env {
	next := Env{}
	maps.Copy(next, e)
	for pair := range slices.Chunk(pairs, 2) {
		next[pair[0]] = pair[1]
	}
	return next
}

// Without unsets keys.
func (e Env) Without(keys ...string) Env {
	next := e.With()
	for _, key := range keys {
		delete(next, key)
	}
	return next
}

// Prepend puts entries at the front of a colon-separated list. It drops repeats, and empty entries,
// which would mean the current folder.
func (e Env) Prepend(key string, entries ...string) Env {
	var list []string
	for _, entry := range slices.Concat(entries, filepath.SplitList(e[key])) {
		if entry != "" && !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return e.With(key, strings.Join(list, ":"))
}

// List gives sorted KEY=value entries.
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for key, value := range e {
		list = append(list, key+"="+value)
	}
	slices.Sort(list)
	return list
}

// LookPath finds a program as a child with this environment would. The error wraps exec.ErrNotFound.
func (e Env) LookPath(name string) (string, error) {
	if strings.ContainsRune(name, filepath.Separator) {
		return name, nil
	}
	for _, dir := range filepath.SplitList(e["PATH"]) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
