package store

import (
	"archive/tar"
	"bytes"
	"errors"
	"time"

	"github.com/klauspost/compress/gzip"
)

// TarFile is one file of a tarball.
type TarFile struct {
	Name       string
	Data       []byte
	Executable bool
}

// TarGz packs files with no owner and a fixed date, so that equal input gives equal bytes.
// A rerun of `release` compares those bytes with what it uploaded earlier.
func TarGz(files []TarFile) ([]byte, error) {
	date := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, file := range files {
		header := tar.Header{Name: file.Name, Size: int64(len(file.Data)), Mode: 0o644, ModTime: date}
		if file.Executable {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return out.Bytes(), err
}
