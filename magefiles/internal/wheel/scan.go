package wheel

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// scanned is what one pass over a member found.
type scanned struct {
	member
	digest  string
	library *Library // nil unless it is an ELF file
	// hasBuildPath says that the build folder's path occurs somewhere in the content.
	hasBuildPath bool
}

// scanner reads each member once.
type scanner struct {
	listed   record   // chooses each file's hash
	buildDir string   // looked for in the content, when set
	bundles  *bundles // nil leaves GPU code unread
}

func (s scanner) all(ctx context.Context, members []member) ([]scanned, error) {
	const maxWorkers = 4 // each may hold a library in the temporary folder
	files := make([]scanned, len(members))
	queue := make(chan *scanned, len(members))
	largestFirst := make([]*scanned, len(members))
	for i, m := range members {
		files[i].member, largestFirst[i] = m, &files[i]
	}
	slices.SortStableFunc(largestFirst, func(a, b *scanned) int { return cmp.Compare(b.size, a.size) })
	for _, file := range largestFirst {
		queue <- file
	}
	close(queue)

	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		group.Go(func() error {
			buffer := make([]byte, 256<<10)
			for file := range queue {
				if err := s.one(ctx, file, buffer); err != nil {
					return fmt.Errorf("%s: %w", file.name, err)
				}
			}
			return nil
		})
	}
	return files, group.Wait()
}

func (s scanner) one(ctx context.Context, file *scanned, buffer []byte) error {
	source, err := file.open()
	if err != nil {
		return err
	}
	defer source.Close()
	content := contextReader{ctx, source}
	magic, err := io.ReadAll(io.LimitReader(content, int64(len(elf.ELFMAG))))
	if err != nil {
		return err
	}

	algorithm, sum := s.listed[file.name].hasher()
	path := &finder{text: []byte(s.buildDir)}
	sinks := []io.Writer{sum, path}
	isELF := string(magic) == elf.ELFMAG
	whole, seekable := source.(io.ReaderAt)
	if isELF && !seekable {
		// An ELF file's tables come last and point back into it, and a deflated entry cannot be read backwards.
		spool, err := newSpool()
		if err != nil {
			return err
		}
		defer spool.discard()
		whole, sinks = spool, append(sinks, spool)
	}
	fromStart := io.MultiReader(bytes.NewReader(magic), content)
	if _, err := io.CopyBuffer(io.MultiWriter(sinks...), contextReader{ctx, fromStart}, buffer); err != nil {
		return err
	}
	file.digest, file.hasBuildPath = encodeDigest(algorithm, sum), path.found
	if !isELF {
		return nil
	}

	file.library = &Library{Path: file.name}
	err = file.library.read(ctx, io.NewSectionReader(whole, 0, file.size), s.bundles)
	if _, tooLarge := errors.AsType[*inflateError](err); tooLarge {
		return err
	}
	file.library.damage = err
	return ctx.Err()
}

// spool is a temporary file.
type spool struct{ *os.File }

func newSpool() (spool, error) {
	file, err := os.CreateTemp("", "model-paddle-audit-")
	if err != nil {
		return spool{}, spoolError(err)
	}
	_ = os.Remove(file.Name()) // from here on, even a killed run leaves nothing behind
	return spool{file}, nil
}

func (s spool) Write(p []byte) (int, error) {
	n, err := s.File.Write(p)
	if err != nil {
		err = spoolError(err)
	}
	return n, err
}

func (s spool) discard() {
	s.Close()
	_ = os.Remove(s.Name()) // for systems that cannot remove an open file
}

func spoolError(err error) error {
	return fmt.Errorf("%w. Set TMPDIR to a folder with room for the wheel's largest libraries", err)
}
