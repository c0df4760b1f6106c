// Package wheelwriter packs small valid wheels, for tests and the benchmark.
package wheelwriter

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel"
)

// Wheel describes a wheel. The zero value is an empty paddlepaddle_dcu 3.3.1 for CPython 3.12.
type Wheel struct {
	Name, Version, Tag string

	Files    map[string]string // path in the wheel to content
	Copies   map[string]string // path in the wheel to a file on disk, which is streamed
	Identity *wheel.Identity
	Stored   bool // leave the entries uncompressed, which is quicker for large ones
}

// Write packs the wheel into dir, under its proper name, and returns its path. Equal input gives equal bytes.
func (w Wheel) Write(dir string) (string, error) {
	name, version := cmp.Or(w.Name, "paddlepaddle_dcu"), cmp.Or(w.Version, "3.3.1")
	tag := cmp.Or(w.Tag, "cp312-cp312-linux_x86_64")
	info := name + "-" + version + ".dist-info/"
	files := map[string]string{
		info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nGenerator: wheeltest\nRoot-Is-Purelib: false\nTag: " + tag + "\n",
	}
	if w.Identity != nil {
		identity := *w.Identity
		identity.SchemaVersion = cmp.Or(identity.SchemaVersion, store.SchemaVersion)
		data, err := store.Marshal(identity)
		if err != nil {
			return "", err
		}
		files[info+wheel.IdentityFile] = string(data)
	}
	maps.Copy(files, w.Files)

	path := filepath.Join(dir, name+"-"+version+"-"+tag+".whl")
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	p := packer{archive: zip.NewWriter(file), method: zip.Deflate}
	if w.Stored {
		p.method = zip.Store
	}
	for _, entry := range slices.Sorted(maps.Keys(w.Copies)) {
		err = errors.Join(err, p.copy(entry, w.Copies[entry]))
	}
	for _, entry := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, p.add(entry, strings.NewReader(files[entry])))
	}
	var record strings.Builder
	err = errors.Join(err, csv.NewWriter(&record).WriteAll(append(p.rows, []string{info + "RECORD", "", ""})))
	err = errors.Join(err, p.add(info+"RECORD", strings.NewReader(record.String())))
	return path, errors.Join(err, p.archive.Close(), file.Close())
}

type packer struct {
	archive *zip.Writer
	method  uint16
	rows    [][]string
}

func (p *packer) copy(name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return p.add(name, file)
}

func (p *packer) add(name string, content io.Reader) error {
	header := &zip.FileHeader{Name: name, Method: p.method, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
	header.SetMode(0o644)
	entry, err := p.archive.CreateHeader(header)
	if err != nil {
		return err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(entry, hash), content)
	digest := "sha256=" + base64.RawURLEncoding.EncodeToString(hash.Sum(nil))
	p.rows = append(p.rows, []string{name, digest, strconv.FormatInt(size, 10)})
	return err
}
