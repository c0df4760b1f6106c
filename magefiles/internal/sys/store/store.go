// Package store reads and writes the files that outlive a run. A write lands whole or not at all.
package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
)

// SchemaVersion is the schema_version of every JSON document that this release writes.
const SchemaVersion = 1

// Write replaces a file, making its folder. Equal content is left alone, so that Ninja sees no change.
func Write(path string, data []byte, mode fs.FileMode) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, mode)
}

// Marshal renders a document as indented JSON with a final newline.
func Marshal(document any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return out.Bytes(), err
}

// SortedSet merges lists into their distinct values, in order. It is never nil, which JSON would show as null.
func SortedSet[T cmp.Ordered](lists ...[]T) []T {
	merged := append([]T{}, slices.Concat(lists...)...)
	slices.Sort(merged)
	return slices.Compact(merged)
}

// WriteJSON stores a document.
func WriteJSON(path string, document any) error {
	data, err := Marshal(document)
	if err != nil {
		return err
	}
	return Write(path, data, 0o644)
}

// ReadJSON loads a document. For a missing file, the error is fs.ErrNotExist.
func ReadJSON(path string, document any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return Unmarshal(path, data, document)
}

// Unmarshal decodes the document called name, and refuses one from a later release.
func Unmarshal(name string, data []byte, document any) error {
	var header struct {
		SchemaVersion int `json:"schema_version"`
	}
	if json.Unmarshal(data, &header) == nil && header.SchemaVersion > SchemaVersion {
		return fmt.Errorf("%s has schema_version %d, from a newer model-paddle. Run `git pull`",
			name, header.SchemaVersion)
	}
	if err := json.Unmarshal(data, document); err != nil {
		return fmt.Errorf("%s is damaged (%w). Move it away and run the command again", name, err)
	}
	return nil
}

// SHA256 streams a file through the hash.
func SHA256(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Fingerprint hashes plain data: strings, numbers, and slices, maps and structs of them.
func Fingerprint(inputs ...any) string {
	data, err := json.Marshal(inputs)
	if err != nil {
		panic(err) // a function or channel among the inputs: a programming error
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// Exists reports whether anything can be found at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
