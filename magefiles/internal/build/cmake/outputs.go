package cmake

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// HasMoved reports whether the build folder was configured at another path, which all its commands then name.
func (p *Project) HasMoved() bool {
	entries, _ := os.ReadFile(filepath.Join(p.Tree.Build(), "CMakeCache.txt"))
	_, rest, found := strings.Cut(string(entries), "\nCMAKE_CACHEFILE_DIR:INTERNAL=")
	return found && !strings.HasPrefix(rest, p.Tree.Build()+"\n")
}

// RemoveHIPObjects has FindHIP's objects compiled again, the third parties' too.
func (p *Project) RemoveHIPObjects() error {
	return p.removeOutputs(func(info fs.FileInfo) bool {
		return strings.Contains(info.Name(), "_generated_") && filepath.Ext(info.Name()) == ".o"
	})
}

// RemoveEmptyObjects undoes what a power cut can leave. Ninja takes such a file for up to date, and a linker accepts it.
func (p *Project) RemoveEmptyObjects() error {
	return p.removeOutputs(func(info fs.FileInfo) bool {
		return info.Size() == 0 && slices.Contains([]string{".o", ".a", ".so"}, filepath.Ext(info.Name()))
	})
}

func (p *Project) removeOutputs(chosen func(fs.FileInfo) bool) error {
	paths := findFiles(p.Tree.Build(), chosen)
	// The stamps go first: after a kill in between, nothing else would say that these files are to be made again.
	err := p.RebuildThirdParties(paths)
	for _, path := range paths {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

var quotedFolder = regexp.MustCompile(`"(/[^"$]+)"`)

// RebuildThirdParties makes each third party that has one of these paths in its folders run its build step again.
// Paddle's own Ninja file knows only that step's stamp, and none of its files.
func (p *Project) RebuildThirdParties(paths []string) error {
	// ExternalProject writes a script for each project, which makes its source, build and stamp folders.
	const suffix = "-mkdirs.cmake"
	scripts, _ := filepath.Glob(filepath.Join(p.Tree.Build(), "third_party", "*", "tmp", "*"+suffix))
	for _, script := range scripts {
		text, _ := os.ReadFile(script)
		isAffected := slices.ContainsFunc(quotedFolder.FindAllStringSubmatch(string(text), -1), func(folder []string) bool {
			return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+"/", folder[1]+"/") })
		})
		if !isAffected {
			continue
		}
		name := strings.TrimSuffix(filepath.Base(script), suffix)
		if err := os.RemoveAll(filepath.Join(filepath.Dir(script), "..", "src", name+"-stamp", name+"-build")); err != nil {
			return err
		}
	}
	return nil
}

// FixFutureTimes deals with files dated after now, as when the clock was set back, and returns how many there were.
// Ninja would rerun CMake without end for such an input, and never make such an output again.
func (p *Project) FixFutureTimes(ctx context.Context) (count int, err error) {
	now, longAgo := time.Now(), time.Unix(1, 0)
	isInFuture := func(info fs.FileInfo) bool { return info.ModTime().After(now) }
	inputs, outputs := findFiles(p.Tree.Source(), isInFuture), findFiles(p.Tree.Build(), isInFuture)
	for _, path := range inputs {
		err = errors.Join(err, os.Chtimes(path, now, now))
	}
	for _, path := range outputs {
		err = errors.Join(err, os.Chtimes(path, longAgo, longAgo))
	}
	if len(outputs) > 0 {
		err = errors.Join(err, p.query("-t", "restat").Run(ctx)) // Ninja's log has their times too
	}
	return len(inputs) + len(outputs), err
}

// findFiles lists the regular files below dir that match, but none of git's own.
func findFiles(dir string, matches func(fs.FileInfo) bool) []string {
	var paths []string
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
		case info.IsDir() && info.Name() == ".git":
			return filepath.SkipDir
		case info.Mode().IsRegular() && matches(info):
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
