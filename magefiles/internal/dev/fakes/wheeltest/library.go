package wheeltest

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/shamaton/msgpack/v3"
)

// Library describes an ELF file that the audit can read, for tests that need no compiler. It cannot be loaded.
type Library struct {
	Soname  string
	Needed  []string
	RunPath string
	// Versions are the symbol versions that it needs, such as "GLIBC_2.38" and "GLIBCXX_3.4.30".
	Versions []string
	// GPU maps each target to the wave size of its one kernel.
	GPU map[string]int
	// Fatbin, when set, is the content of .hip_fatbin in place of GPU's.
	Fatbin []byte
}

// String is the file's content, for Wheel.Files.
func (l Library) String() string {
	names := []byte{0}
	name := func(text string) uint32 {
		names = append(append(names, text...), 0)
		return uint32(len(names) - len(text) - 1)
	}
	var dynamic, needs []byte
	tag := func(tag elf.DynTag, text string) {
		if text != "" {
			dynamic = put(dynamic, elf.Dyn64{Tag: int64(tag), Val: uint64(name(text))})
		}
	}
	for _, needed := range l.Needed {
		tag(elf.DT_NEEDED, needed)
	}
	tag(elf.DT_SONAME, l.Soname)
	tag(elf.DT_RUNPATH, l.RunPath)
	for i, version := range l.Versions {
		file, next := "libc.so.6", uint32(32)
		if !strings.HasPrefix(version, "GLIBC_") {
			file = "libstdc++.so.6"
		}
		if i == len(l.Versions)-1 {
			next = 0
		}
		needs = put(needs, uint16(1), uint16(1), name(file), uint32(16), next)
		needs = put(needs, uint32(0), uint16(0), uint16(i+2), name(version), uint32(0))
	}
	sections := []section{
		{".dynstr", elf.SHT_STRTAB, names},
		{".dynsym", elf.SHT_DYNSYM, make([]byte, 2*elf.Sym64Size)},
		{".gnu.version", elf.SHT_GNU_VERSYM, make([]byte, 4)},
		{".gnu.version_r", elf.SHT_GNU_VERNEED, needs},
		{".dynamic", elf.SHT_DYNAMIC, put(dynamic, elf.Dyn64{})},
	}
	if l.Fatbin == nil && len(l.GPU) > 0 {
		l.Fatbin = Bundle(l.GPU)
	}
	if l.Fatbin != nil {
		sections = append(sections, section{".hip_fatbin", elf.SHT_PROGBITS, l.Fatbin})
	}
	return string(elfFile(elf.EM_X86_64, sections))
}

// Bundle is a plain offload bundle with one kernel for each target, of the given wave size.
func Bundle(waves map[string]int) []byte {
	ids, objects := []string{"host-x86_64-unknown-linux-gnu-"}, [][]byte{nil}
	for _, target := range slices.Sorted(maps.Keys(waves)) {
		type kernel struct {
			Wave int `msgpack:".wavefront_size"`
		}
		metadata, _ := msgpack.Marshal(struct { // plain data always encodes
			Kernels []kernel `msgpack:"amdhsa.kernels"`
			Target  string   `msgpack:"amdhsa.target"`
		}{[]kernel{{waves[target]}}, "amdgcn-amd-amdhsa--" + target})
		note := put(nil, uint32(7), uint32(len(metadata)), uint32(32), []byte("AMDGPU\x00\x00"), metadata,
			make([]byte, -len(metadata)&3))
		ids = append(ids, "hipv4-amdgcn-amd-amdhsa--"+target)
		objects = append(objects, elfFile(elf.EM_AMDGPU, []section{{".note", elf.SHT_NOTE, note}}))
	}
	bundle := put([]byte("__CLANG_OFFLOAD_BUNDLE__"), uint64(len(ids)))
	offset := len(bundle) + 24*len(ids) + len(strings.Join(ids, ""))
	for i, id := range ids {
		bundle = put(bundle, uint64(offset), uint64(len(objects[i])), uint64(len(id)), []byte(id))
		offset += len(objects[i])
	}
	return append(bundle, bytes.Join(objects, nil)...)
}

type section struct {
	name string
	kind elf.SectionType
	data []byte
}

// elfFile lays sections out as a linker does, with their table last. The first is every other's string table.
func elfFile(machine elf.Machine, sections []section) []byte {
	const headerSize = 64 + 56 // with one program header
	var segment elf.Prog64
	names := []byte("\x00.shstrtab\x00")
	table := put(nil, elf.Section64{})
	var body []byte
	add := func(name int, kind elf.SectionType, data []byte) {
		if kind == elf.SHT_NOTE {
			segment = elf.Prog64{Type: uint32(elf.PT_NOTE), Off: uint64(headerSize + len(body)),
				Filesz: uint64(len(data))}
		}
		table = put(table, elf.Section64{Name: uint32(name), Type: uint32(kind), Off: uint64(headerSize + len(body)),
			Size: uint64(len(data)), Link: 1, Addralign: 4})
		body = append(body, data...)
	}
	for _, s := range sections {
		add(len(names), s.kind, s.data)
		names = append(append(names, s.name...), 0)
	}
	add(1, elf.SHT_STRTAB, names)
	return put(nil, elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_DYN), Machine: uint16(machine), Version: 1,
		Shoff: uint64(headerSize + len(body)), Ehsize: 64, Phoff: 64, Phentsize: 56, Phnum: 1, Shentsize: 64,
		Shnum: uint16(len(sections) + 2), Shstrndx: uint16(len(sections) + 1),
	}, segment, body, table)
}

func put(data []byte, values ...any) []byte {
	for _, value := range values {
		data, _ = binary.Append(data, binary.LittleEndian, value) // every value has a fixed size
	}
	return data
}
