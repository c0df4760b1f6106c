package wheel

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/version"
)

// Library is one ELF file in the wheel.
type Library struct {
	Path      string   `json:"path"`
	Soname    string   `json:"soname"`
	Targets   []string `json:"gpu_targets"`
	WaveSizes []int    `json:"wave_sizes"`
	Needed    []string `json:"needed"`
	RPaths    []string `json:"rpaths"` // DT_RPATH and DT_RUNPATH
	GLIBC     string   `json:"glibc"`
	GLIBCXX   string   `json:"glibcxx"`

	machine  elf.Machine // EM_NONE unless it is code for the host
	runPath  bool        // the paths are in DT_RUNPATH, which the loader ranks differently
	code     gpuCode
	damage   error // why it could not be read to the end
	decisive bool  // a fault in it is a problem, not a warning
	unused   bool  // it cannot load on AMD's ROCm, and the wheel loads without it
}

// maxTables bounds what is read of a library outside its GPU code. Real ones need a few kilobytes.
const maxTables = 4 << 20

// read fills the library in from its file. With nil bundles, it leaves the GPU code alone.
func (l *Library) read(ctx context.Context, content *io.SectionReader, bundles *bundles) error {
	l.Targets, l.WaveSizes, l.Needed, l.RPaths = []string{}, []int{}, []string{}, []string{}
	tables := &rationed{ReaderAt: content, left: maxTables}
	file, err := elf.NewFile(tables)
	if err != nil {
		return fmt.Errorf("its ELF tables cannot be read (%w)", err)
	}
	if file.Machine != elf.EM_AMDGPU && file.Machine != elf.EM_CUDA {
		l.machine = file.Machine
	}
	if file.Class != elf.ELFCLASS64 || file.ByteOrder != binary.LittleEndian {
		return errors.New("it is not a 64-bit little-endian file")
	}
	if len(file.Sections) == 0 {
		return errors.New("it has no section table")
	}
	if err := errors.Join(l.readDynamic(file, tables), l.readFloors(file, tables)); err != nil {
		return fmt.Errorf("its dynamic section cannot be read (%w)", err)
	}
	section := file.Section(".hip_fatbin")
	if bundles == nil || section == nil || section.Type == elf.SHT_NOBITS {
		return nil
	}
	if size := uint64(content.Size()); section.Offset > size || section.FileSize > size-section.Offset {
		return errors.New("its GPU code is cut off")
	}
	l.code, err = bundles.read(ctx, io.NewSectionReader(content, int64(section.Offset), int64(section.FileSize)))
	l.Targets = sorted(slices.Collect(maps.Keys(l.code.targets)))
	for _, target := range l.code.targets {
		l.WaveSizes = sorted(append(l.WaveSizes, target.waves...))
	}
	if err != nil {
		return fmt.Errorf("its GPU code cannot be read (%w)", err)
	}
	return nil
}

// table reads a section whose entries point into a string table. debug/elf would load all of that
// table for each question, and libpaddle.so's is 25 MB.
type table struct {
	entries, names *io.SectionReader
	err            error // the first
}

func openTable(file *elf.File, content io.ReaderAt, kind elf.SectionType) *table {
	section := file.SectionByType(kind)
	if section == nil || section.FileSize == 0 {
		return nil
	}
	if int(section.Link) >= len(file.Sections) {
		return &table{err: errors.New("no string table")}
	}
	open := func(s *elf.Section) *io.SectionReader {
		return io.NewSectionReader(content, int64(s.Offset), int64(s.FileSize))
	}
	return &table{entries: open(section), names: open(file.Sections[section.Link])}
}

func (t *table) entry(offset int64, into any) bool {
	if t.err == nil {
		t.err = binary.Read(io.NewSectionReader(t.entries, offset, t.entries.Size()), binary.LittleEndian, into)
	}
	return t.err == nil
}

func (t *table) name(offset uint64) string {
	var name []byte
	for chunk := make([]byte, 256); t.err == nil; offset += uint64(len(chunk)) {
		n, err := t.names.ReadAt(chunk, int64(offset))
		part, _, ended := bytes.Cut(chunk[:n], []byte{0})
		if name = append(name, part...); ended {
			break
		}
		t.err = err
	}
	return string(name)
}

func (l *Library) readDynamic(file *elf.File, content io.ReaderAt) error {
	t := openTable(file, content, elf.SHT_DYNAMIC)
	if t == nil {
		return nil
	}
	var entry elf.Dyn64
	for offset := int64(0); t.entry(offset, &entry) && elf.DynTag(entry.Tag) != elf.DT_NULL; offset += int64(binary.Size(entry)) {
		switch tag := elf.DynTag(entry.Tag); tag {
		case elf.DT_NEEDED:
			l.Needed = append(l.Needed, t.name(entry.Val))
		case elf.DT_SONAME:
			l.Soname = t.name(entry.Val)
		case elf.DT_RPATH, elf.DT_RUNPATH:
			l.runPath = l.runPath || tag == elf.DT_RUNPATH
			if list := t.name(entry.Val); list != "" {
				l.RPaths = append(l.RPaths, strings.Split(list, ":")...)
			}
		}
	}
	return t.err
}

// readFloors takes the newest symbol versions that the library asks for.
func (l *Library) readFloors(file *elf.File, content io.ReaderAt) error {
	t := openTable(file, content, elf.SHT_GNU_VERNEED)
	if t == nil {
		return nil
	}
	var need struct {
		Version, Count  uint16
		File, Aux, Next uint32
	}
	var aux struct {
		Hash         uint32
		Flags, Other uint16
		Name, Next   uint32
	}
	for offset := int64(0); t.entry(offset, &need); offset += int64(need.Next) {
		at := offset + int64(need.Aux)
		for i := uint16(0); i < need.Count && t.entry(at, &aux); i++ {
			l.needVersion(t.name(uint64(aux.Name)))
			at += int64(aux.Next)
		}
		if need.Next == 0 {
			break
		}
	}
	return t.err
}

func (l *Library) needVersion(name string) {
	if name == "GLIBC_ABI_DT_RELR" { // packed relocations, which came with this release
		name = "GLIBC_2.36"
	}
	switch family, number, _ := strings.Cut(name, "_"); {
	case number != version.Numeric(number):
	case family == "GLIBC":
		l.GLIBC = newer(l.GLIBC, number)
	case family == "GLIBCXX":
		l.GLIBCXX = newer(l.GLIBCXX, number)
	}
}

func newer(a, b string) string {
	if version.Compare(b, a) > 0 {
		return b
	}
	return a
}
