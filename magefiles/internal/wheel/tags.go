package wheel

import (
	"cmp"
	"debug/elf"
	"regexp"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/version"
)

// expandTag turns a set such as "py2.py3-none-any" into its members.
func expandTag(tag string) []string {
	const longest = 255 // as in a file name
	parts := strings.Split(tag, "-")
	if len(parts) != 3 || len(tag) > longest {
		return nil
	}
	var tags []string
	for python := range strings.SplitSeq(parts[0], ".") {
		for abi := range strings.SplitSeq(parts[1], ".") {
			for platform := range strings.SplitSeq(parts[2], ".") {
				tags = append(tags, python+"-"+abi+"-"+platform)
			}
		}
	}
	return tags
}

var (
	wheelName  = regexp.MustCompile(`^([\w.]+)-([\w.!+]+)(?:-\d\w*)?-([\w.]+-[\w.]+-[\w.]+)\.whl$`)
	separators = regexp.MustCompile(`[-_.]+`)
	manylinux  = regexp.MustCompile(`-manylinux(?:_(\d+)_(\d+)|1|2010|2014)_`)
)

// normalName is a project's name as pip compares it.
func normalName(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "_") }

// checkFileName compares the file's name, which is all that pip looks at, with the content.
func (r *Report) checkFileName(file string) {
	if r.Name == "" || len(r.Tags) == 0 {
		return // already a problem
	}
	rename := "Rename it to " + normalName(r.Name) + "-" + r.Version + "-" + r.Tags[0] + ".whl"
	parts := wheelName.FindStringSubmatch(file)
	if parts == nil {
		r.warn("pip will refuse the file name %q. %s", file, rename)
		return
	}
	if normalName(parts[1]) != normalName(r.Name) || normalName(parts[2]) != normalName(r.Version) {
		r.problem("the file is named for %s %s, but holds %s %s. %s", parts[1], parts[2], r.Name, r.Version, rename)
	}
	for _, tag := range expandTag(parts[3]) {
		interpreter := tag[:strings.LastIndex(tag, "-")+1]
		switch {
		case slices.Contains(r.Tags, tag):
		case slices.ContainsFunc(r.Tags, func(inside string) bool { return strings.HasPrefix(inside, interpreter) }):
			// Paddle's own wheels are renamed to manylinux1, so another platform counts only where it is untrue.
			r.checkPlatform(tag)
		default:
			r.problem("the file is named for %s, but was built for %s. %s", tag, strings.Join(r.Tags, ", "), rename)
		}
	}
}

// checkPlatform compares what a tag promises with the libraries.
func (r *Report) checkPlatform(tag string) {
	machines := map[string]elf.Machine{"_x86_64": elf.EM_X86_64, "_aarch64": elf.EM_AARCH64}
	for suffix, machine := range machines {
		for _, library := range r.Libraries {
			if strings.HasSuffix(tag, suffix) && library.machine != machine && library.machine != elf.EM_NONE {
				r.finding(library, "%s is for %s, but the wheel's tag is %s. %s",
					library.Path, library.machine, tag, fetchAgainHint)
			}
		}
	}
	if strings.HasSuffix(tag, "-any") && len(r.Libraries) > 0 {
		r.warn("the tag %s promises any platform, but the wheel holds Linux libraries", tag)
	}
	if match := manylinux.FindStringSubmatch(tag); match != nil {
		legacy := map[string]string{"-manylinux1_": "2.5", "-manylinux2010_": "2.12", "-manylinux2014_": "2.17"}
		promised := cmp.Or(legacy[match[0]], match[1]+"."+match[2])
		if version.Compare(r.GLIBC, promised) > 0 {
			r.warn("the tag %s promises glibc %s, but the libraries need %s: "+
				"pip will install the wheel where it cannot load", tag, promised, r.GLIBC)
		}
	}
}
