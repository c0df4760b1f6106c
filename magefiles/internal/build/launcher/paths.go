package launcher

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// pythonLinks is the launcher's folder of links to Python's include folders.
const pythonLinks = "python"

var pathOptions = []string{"-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-isysroot"}

// mapPaths returns flags with change applied to the path in each include option.
func mapPaths(flags []string, change func(option, path string) string) []string {
	out := slices.Clone(flags)
	for i := 0; i < len(out); i++ {
		if takesValue(out[i]) && i+1 < len(out) {
			if slices.Contains(pathOptions, out[i]) {
				out[i+1] = change(out[i], out[i+1])
			}
			i++
			continue
		}
		for _, option := range pathOptions {
			if path, ok := strings.CutPrefix(out[i], option); ok {
				out[i] = option + change(option, path)
				break
			}
		}
	}
	return out
}

// pathView names files so that a command reads the same in every work tree and for every Python.
// That is what lets ccache hit across them, and it keeps the builder's paths out of __FILE__.
type pathView struct {
	*launchConfig
	dir   string            // where the compiler runs
	up    string            // from there to the work tree, such as "../"; "" when dir is outside it
	links map[string]string // a link's name in this view, to the folder that it stands for
}

// viewFor chooses where a command runs. FindHIP starts each in its object's folder, and those move
// to the build folder, so that all files of a library have equal flags.
func (cfg *launchConfig) viewFor(c command) (*pathView, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	movable := c.hip() && filepath.IsAbs(c.Compiler) && filepath.IsAbs(c.Source) && filepath.IsAbs(c.Object)
	mapPaths(c.Flags, func(_, path string) string {
		movable = movable && filepath.IsAbs(path)
		return path
	})
	if movable {
		dir = cfg.BuildDir
	}
	v := &pathView{launchConfig: cfg, links: map[string]string{}}
	if v.dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	if strings.HasPrefix(v.dir, cfg.RealWorkDir+"/") {
		v.up = strings.Repeat("../", strings.Count(v.dir[len(cfg.RealWorkDir):], "/"))
	}
	return v, nil
}

// relocate rewrites a path for the compiler.
func (v *pathView) relocate(path string) string {
	for _, root := range []string{v.WorkDir, v.RealWorkDir} {
		if rest, ok := strings.CutPrefix(path, root+"/"); ok && v.up != "" {
			return v.up + rest
		}
	}
	return path
}

// relocateFlags rewrites the include options. Python's folders, whose names hold its version, go through
// links with fixed names. ccache still reads the headers behind them, so a file that includes one misses.
func (v *pathView) relocateFlags(flags []string) []string {
	versioned := regexp.MustCompile(`^/.*/python3\.\d+[a-z]*(/.*)?$`)
	return mapPaths(flags, func(option, path string) string {
		match := versioned.FindStringSubmatch(path)
		if match == nil || option != "-I" && option != "-isystem" {
			return v.relocate(path)
		}
		link := v.path(pythonLinks, "include"+strings.ReplaceAll(match[1], "/", "-"))
		_ = os.Symlink(path, link) // usually there already; what counts is where it points
		if to, _ := os.Readlink(link); to != path {
			return v.relocate(path)
		}
		v.links[v.relocate(link)] = path
		return v.relocate(link)
	})
}

// restore gives a file that the compiler read the name that Ninja and FindHIP know it by.
func (v *pathView) restore(path string) string {
	for link, dir := range v.links {
		if rest, ok := strings.CutPrefix(path, link+"/"); ok {
			return dir + "/" + rest
		}
	}
	if rest, ok := strings.CutPrefix(path, v.up); ok && v.up != "" && !strings.HasPrefix(rest, "../") {
		return v.WorkDir + "/" + rest
	}
	return resolve(v.dir, path)
}

// resolve is what path means to a program that runs in dir. It is not cleaned, since ".." may follow a link.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}
