package wheel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zip"
)

// Limits on what a wheel may unpack to. Real libraries deflate at most 10 times, and real bundles 40.
const (
	harmlessSize   = 256 << 20 // anything smaller may have any ratio
	maxRatio       = 100
	maxUnpacked    = 32 << 30
	maxDirectory   = 16 << 20 // the zip's list of files; Paddle's is 0.4 MB
	fetchAgainHint = "Download or build it again"
)

// member is one file of a wheel, packed or installed.
type member struct {
	name string
	size int64
	open func() (io.ReadCloser, error)
}

// archive is a wheel file whose directory has passed the limits.
type archive struct {
	*os.File
	size    int64
	entries []*zip.File // folders too
	members []member
}

func openArchive(path string) (*archive, error) {
	// Opening a pipe would wait for ever, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the wheel: %w. Give the path of a .whl file", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file. Give the path of a .whl file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the wheel: %w. Check its permissions", err)
	}
	a := &archive{File: file, size: info.Size()}
	if err := a.list(); err != nil {
		file.Close()
		return nil, refusal(path, err)
	}
	return a, nil
}

func (a *archive) list() error {
	directory := &rationed{ReaderAt: a.File, left: maxDirectory}
	reader, err := zip.NewReader(directory, a.size)
	directory.lifted = true
	if err != nil {
		magic := make([]byte, 4)
		n, _ := a.ReadAt(magic, 0)
		switch {
		case errors.Is(err, errRation):
			return fmt.Errorf("its list of files is over the limit of %s", humanize.IBytes(maxDirectory))
		case n == 0:
			return errors.New("it is empty")
		case bytes.Equal(magic, []byte("PK\x03\x04")):
			return fmt.Errorf("it is cut off or damaged: its %s hold no complete list of files", humanize.IBytes(uint64(a.size)))
		}
		return errors.New("it is not a zip file")
	}
	var total uint64
	for _, entry := range reader.File {
		size := entry.UncompressedSize64
		if inflates(size, min(entry.CompressedSize64, uint64(a.size))) {
			return &inflateError{entry.Name, size, entry.CompressedSize64}
		}
		// Entries can share their compressed bytes, so the sum needs a limit of its own.
		if total += size; inflates(total, uint64(a.size)) {
			return &inflateError{"its content", total, uint64(a.size)}
		}
		if !strings.HasSuffix(entry.Name, "/") {
			a.members = append(a.members, member{entry.Name, int64(size), entry.Open})
		}
	}
	a.entries = reader.File
	return nil
}

func inflates(unpacked, packed uint64) bool {
	return unpacked > maxUnpacked || unpacked > harmlessSize && unpacked/maxRatio > packed
}

// inflateError is content that unpacks to far more than any real wheel's does.
type inflateError struct {
	what             string
	unpacked, packed uint64
}

func (e *inflateError) Error() string {
	return fmt.Sprintf("%s inflates from %s to %s, past the limit (%d times, and %s in all)",
		e.what, humanize.IBytes(e.packed), humanize.IBytes(e.unpacked), maxRatio, humanize.IBytes(maxUnpacked))
}

// refusal words an error about a wheel's content. Faults of this machine, such as a full disk, pass through.
func refusal(path string, err error) error {
	var local *fs.PathError
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.As(err, &local) {
		return err
	}
	return fmt.Errorf("%s is not a usable wheel: %s. %s", path, printable(err.Error()), fetchAgainHint)
}

var errRation = errors.New("its tables are too large")

// rationed stops a parser that keeps all it reads from filling the memory.
type rationed struct {
	io.ReaderAt
	left   int
	lifted bool
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if !r.lifted {
		if r.left -= len(p); r.left < 0 {
			return 0, errRation
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// interruptible ends a long read when the user does.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
