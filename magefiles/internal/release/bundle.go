package release

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"

	"model-paddle/magefiles/internal/release/github"
	"model-paddle/magefiles/internal/sys/store"
)

// bundle is a whole release, ready to send. Equal input gives equal bytes, which lets a rerun skip what has arrived.
type bundle struct {
	name   Name
	fields github.Fields
	files  []file // the wheel first
}

// file is an asset: the wheel is streamed from its path, and the small ones are held.
type file struct {
	name, sha256 string
	size         int64
	path         string
	data         []byte
}

func (f file) open() (io.ReadCloser, error) {
	if f.path != "" {
		return os.Open(f.path)
	}
	return io.NopCloser(bytes.NewReader(f.data)), nil
}

func (b *bundle) add(name string, data []byte) {
	b.files = append(b.files, file{name: name, sha256: fmt.Sprintf("%x", sha256.Sum256(data)), size: int64(len(data)), data: data})
}

// addSums adds the digests of the files so far, as `sha256sum -c` reads them.
func (b *bundle) addSums() {
	var sums []byte
	for _, f := range b.files {
		sums = fmt.Appendf(sums, "%s  %s\n", f.sha256, f.name)
	}
	b.add(sumsFile, sums)
}

// write makes dir hold the assets, the notes and nothing else.
func (b bundle) write(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := store.Write(filepath.Join(dir, "release-notes.md"), []byte(b.fields.Notes), 0o644); err != nil {
		return err
	}
	for _, f := range b.files {
		if err := f.copyTo(filepath.Join(dir, f.name)); err != nil {
			return err
		}
	}
	return nil
}

func (f file) copyTo(path string) error {
	content, err := f.open()
	if err != nil {
		return err
	}
	defer content.Close()
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}

// packPatches archives the exported patches, with no owner and no time of day.
func packPatches(dir string, private secrets) ([]byte, error) {
	if !store.Exists(filepath.Join(dir, "series")) {
		return nil, fmt.Errorf("the wheel's exported patches are missing from %s. Run `go tool mage build`", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, entry := range entries {
		name := entry.Name()
		if !entry.Type().IsRegular() || name != "series" && filepath.Ext(name) != ".patch" {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			data, err = private.cleanPatch(name, data)
		}
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: "patches/" + name, Size: int64(len(data)), Mode: 0o644, ModTime: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)})
		}
		if err == nil {
			_, err = archive.Write(data)
		}
		if err != nil {
			return nil, err
		}
	}
	err = errors.Join(archive.Close(), zipped.Close())
	return out.Bytes(), err
}
