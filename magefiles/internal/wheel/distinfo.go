package wheel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"model-paddle/magefiles/internal/sys/store"
)

// ErrNoIdentity says that model-paddle did not build the wheel.
var ErrNoIdentity = errors.New("holds no build identity")

// ReadIdentity reads a wheel's identity and nothing else. The error wraps ErrNoIdentity when it has none.
func ReadIdentity(path string) (Identity, error) {
	a, err := openArchive(path)
	if err != nil {
		return Identity{}, err
	}
	defer a.Close()
	info, err := findDistInfo(a.members)
	if err != nil {
		return Identity{}, refusal(path, err)
	}
	identity, err := info.identity()
	if err != nil {
		return Identity{}, fmt.Errorf("%s: %w", path, err)
	}
	if identity == nil {
		return Identity{}, fmt.Errorf("%s %w, so model-paddle did not build it. Run `go tool mage build`", path, ErrNoIdentity)
	}
	return *identity, nil
}

// distInfo is a wheel's metadata folder.
type distInfo struct {
	dir     string // with its final slash
	members []member
}

func findDistInfo(members []member) (distInfo, error) {
	var dirs []string
	for _, m := range members {
		if top, _, nested := strings.Cut(m.name, "/"); nested && strings.HasSuffix(top, ".dist-info") && !slices.Contains(dirs, top) {
			if dirs = append(dirs, top); len(dirs) > 1 {
				return distInfo{}, fmt.Errorf("it has both %s and %s", dirs[0], dirs[1])
			}
		}
	}
	if len(dirs) == 0 {
		return distInfo{}, errors.New("it is a zip file with no .dist-info folder")
	}
	return distInfo{dirs[0] + "/", members}, nil
}

// read returns one of the folder's files, or fs.ErrNotExist.
func (d distInfo) read(name string) ([]byte, error) {
	const limit = 16 << 20
	index := slices.IndexFunc(d.members, func(m member) bool { return m.name == d.dir+name })
	if index < 0 {
		return nil, fs.ErrNotExist
	}
	if d.members[index].size > limit {
		return nil, fmt.Errorf("%s is over the limit of %s", name, humanize.IBytes(limit))
	}
	file, err := d.members[index].open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(store.Decode(file))
}

// identity is nil when the wheel has none.
func (d distInfo) identity() (*Identity, error) {
	data, err := d.read(IdentityFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var identity Identity
	if err == nil {
		err = store.Unmarshal(d.dir+IdentityFile, data, &identity)
	}
	if err != nil {
		return nil, err
	}
	return &identity, nil
}

// describe fills in the name, version, tags and identity.
func (d distInfo) describe(r *Report) {
	headers := func(name string) map[string][]string {
		data, err := d.read(name)
		if err != nil {
			r.problem("cannot read %s%s (%v), so pip will refuse the wheel. %s", d.dir, name, err, fetchAgainHint)
			return nil
		}
		return parseHeaders(data)
	}
	if metadata := headers("METADATA"); metadata != nil {
		r.Name, r.Version = strings.Join(metadata["name"], " "), strings.Join(metadata["version"], " ")
		if r.Name == "" || r.Version == "" {
			r.problem("METADATA lacks the name or the version. %s", fetchAgainHint)
		}
	}
	if about := headers("WHEEL"); about != nil {
		for _, tag := range about["tag"] {
			r.Tags = append(r.Tags, expandTag(tag)...)
		}
		if r.Tags = sorted(r.Tags); len(r.Tags) == 0 {
			r.problem("WHEEL names no tag, such as cp312-cp312-linux_x86_64. %s", fetchAgainHint)
		}
	}
	var err error
	if r.Identity, err = d.identity(); err != nil {
		r.problem("%v", err)
	}
}

// parseHeaders reads "Key: value" lines up to the first empty line. Keys are in lower case.
func parseHeaders(data []byte) map[string][]string {
	headers := map[string][]string{}
	for line := range bytes.Lines(data) {
		text := strings.TrimRight(string(line), "\r\n")
		if text == "" {
			break
		}
		if key, value, ok := strings.Cut(strings.ToValidUTF8(text, "?"), ":"); ok {
			key = strings.ToLower(key) // a continuation line keeps its indent, and so matches no key
			headers[key] = append(headers[key], strings.TrimSpace(value))
		}
	}
	return headers
}
