package launcher

import (
	"path/filepath"
	"slices"
	"strings"
)

// listingSuffix ends the file that FindHIP asks `hipcc -M` for. What comes before it is the object's path.
const listingSuffix = ".depend.pre"

// command is a compile of one file, taken apart.
type command struct {
	Compiler string
	Flags    []string // all but -c, the source, and the options that name outputs
	Source   string
	Object   string

	Depfile, DepTarget string // "" when none was asked for
	// Listing marks FindHIP's `hipcc -M`, which comes just before the same command with -c.
	Listing bool
}

func (c command) hip() bool { return filepath.Base(c.Compiler) == "hipcc" }

// takesValue reports whether an option is followed by an argument of its own.
func takesValue(option string) bool {
	return slices.Contains(pathOptions, option) || strings.HasPrefix(option, "-X") ||
		slices.Contains([]string{"-D", "-U", "-mllvm", "-target", "--param"}, option)
}

// parse understands the compiles that CMake and FindHIP write. It declines anything else, such as a command
// with a second output or with options in a file, and the caller runs that as it stands.
func parse(argv []string) (c command, ok bool) {
	c.Compiler = argv[0]
	var compiles, wantsDepfile bool
	outputs := map[string]*string{"-o": &c.Object, "-MF": &c.Depfile, "-MT": &c.DepTarget}
	for i := 1; i < len(argv); i++ {
		arg := argv[i]
		switch {
		case outputs[arg] != nil || takesValue(arg):
			i++
			if i == len(argv) {
				return c, false
			}
			if output := outputs[arg]; output != nil {
				*output = argv[i]
			} else {
				c.Flags = append(c.Flags, arg, argv[i])
			}
		case arg == "-c":
			compiles = true
		case arg == "-M":
			c.Listing = true
		case arg == "-MD":
			wantsDepfile = true
		case isUnsupported(arg):
			return c, false
		case strings.HasPrefix(arg, "-"):
			c.Flags = append(c.Flags, arg)
		case c.Source == "":
			c.Source = arg
		default:
			return c, false
		}
	}
	if compiles == c.Listing || wantsDepfile != (c.Depfile != "") || c.Object == "" {
		return c, false
	}
	if c.Listing {
		c.Depfile = c.Object
		c.Object, ok = strings.CutSuffix(c.Object, listingSuffix)
		if !ok || !c.hip() {
			return c, false
		}
	}
	if c.DepTarget == "" {
		c.DepTarget = c.Object
	}
	if c.hip() {
		return c, slices.Contains([]string{".cu", ".hip"}, filepath.Ext(c.Source))
	}
	return c, slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, filepath.Ext(c.Source))
}

func isUnsupported(arg string) bool {
	return slices.Contains([]string{"-", "-E", "-S", "-###", "--coverage", "-fsyntax-only", "-gsplit-dwarf"}, arg) ||
		startsWithAny(arg, "@", "-M", "-x", "-Wp,", "-save-temps", "--save-temps",
			"-ftime-trace", "-fprofile", "-ftest-coverage", "-fmodule")
}

func isCXX(file string) bool {
	return slices.Contains([]string{".cc", ".cpp", ".cxx", ".c++", ".C"}, filepath.Ext(file))
}

func isSource(file string) bool {
	return isCXX(file) || slices.Contains([]string{".c", ".S", ".s"}, filepath.Ext(file))
}
