// Package usage checks a command line before Mage acts on it. Left alone, Mage runs `build -h` or
// `build typo` for two hours and then complains, with the status that here means "done with warnings".
package usage

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"model-paddle/magefiles/internal/sys/self"
)

// Targets holds each target's signature by its lower-case name.
type Targets map[string]signature

type signature struct {
	name      string
	arguments []string
	flags     map[string]flag // by lower-case name
}

type flag struct{ name, kind string }

// Read takes the targets from the magefiles' own source, so that there is no second list to keep.
func Read(source fs.FS) (Targets, error) {
	names, err := fs.Glob(source, "*.go")
	targets := Targets{}
	for _, name := range names {
		text, err := fs.ReadFile(source, name)
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil && function.Name.IsExported() {
				targets[fold(function.Name.Name)] = signatureOf(function)
			}
		}
	}
	return targets, err
}

func signatureOf(function *ast.FuncDecl) signature {
	name := function.Name.Name
	s := signature{name: strings.ToLower(name[:1]) + name[1:], flags: map[string]flag{}}
	for _, field := range function.Type.Params.List {
		for _, parameter := range field.Names {
			if pointer, ok := field.Type.(*ast.StarExpr); ok {
				s.flags[fold(parameter.Name)] = flag{parameter.Name, fmt.Sprint(pointer.X)}
			} else {
				s.arguments = append(s.arguments, strings.ToUpper(parameter.Name))
			}
		}
	}
	return s
}

// fold lets export-patches, --dry-run and -DryRun mean what they look like.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "")) }

// Check returns the arguments in the one form that Mage reads rightly, or says what is wrong with them.
func (t Targets) Check(args []string) ([]string, error) {
	isHelp := func(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }
	if slices.ContainsFunc(args, isHelp) || len(args) > 0 && args[0] == "help" {
		for _, arg := range args {
			if target, ok := t[fold(arg)]; ok {
				return []string{"-h", target.name}, nil
			}
		}
		return []string{"-l"}, nil
	}
	var checked []string
	for len(args) > 0 && (args[0] == "-v" || args[0] == "-l") {
		checked, args = append(checked, args[0]), args[1:]
	}
	for len(args) > 0 {
		target, ok := t[fold(args[0])]
		if !ok || strings.HasPrefix(args[0], "-") {
			return nil, fmt.Errorf("%q is not a target. Run %s for the list; "+
				"settings go in local.env or before the command", args[0], self.Command("-l"))
		}
		own, rest, err := target.take(args[1:])
		if err != nil {
			return nil, fmt.Errorf("%w. Run %s", err, self.Command("-h "+target.name))
		}
		checked, args = append(checked, own...), rest
	}
	return checked, nil
}

// take splits off one target's arguments and flags, in any order.
func (s signature) take(args []string) (own, rest []string, err error) {
	var arguments, flags []string
	for ; len(args) > 0; args = args[1:] {
		if !strings.HasPrefix(args[0], "-") {
			if len(arguments) == len(s.arguments) {
				break
			}
			arguments = append(arguments, args[0])
			continue
		}
		name, value, hasValue := strings.Cut(args[0], "=")
		flag, ok := s.flags[fold(name)]
		switch {
		case !ok:
			return nil, nil, fmt.Errorf("%s has no flag %s%s", s.name, name, s.listFlags())
		case hasValue:
		case flag.kind == "bool":
			value = "true"
		case len(args) > 1 && !strings.HasPrefix(args[1], "-"):
			args, value = args[1:], args[1]
		}
		if !flag.accepts(value) {
			return nil, nil, fmt.Errorf("-%s needs a value: -%[1]s=<%s>", flag.name, flag.kind)
		}
		flags = append(flags, "-"+flag.name+"="+value)
	}
	if len(arguments) < len(s.arguments) {
		return nil, nil, fmt.Errorf("%s needs %s", s.name, strings.Join(s.arguments, " "))
	}
	return slices.Concat([]string{s.name}, arguments, flags), args, nil
}

func (s signature) listFlags() string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(s.flags)) {
		names = append(names, "-"+s.flags[key].name)
	}
	if len(names) == 0 {
		return ""
	}
	return " (it has " + strings.Join(names, ", ") + ")"
}

func (f flag) accepts(value string) bool {
	var err error
	switch f.kind {
	case "string":
	case "bool":
		_, err = strconv.ParseBool(value)
	case "int":
		_, err = strconv.Atoi(value)
	default:
		_, err = time.ParseDuration(value)
	}
	return err == nil && value != ""
}
