package rocm

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/sys/run"
)

// TheRock's pip packages keep their development tree in an archive, which their programs unpack on first use. That is
// slow, and a tree that was cut short passes for a whole one. So their files are read, and their programs never run.

// NotReadyError means that TheRock's pip packages are installed, but give no tree to build with. It is an ErrNotFound.
type NotReadyError struct {
	Problem, Fix string

	site string // the package folder with the archive, or ""
}

func (e *NotReadyError) Error() string { return e.Problem + ". " + e.Fix }

func (e *NotReadyError) Unwrap() error { return ErrNotFound }

// FromPip reports whether this is the tree of TheRock's pip packages.
func (in Install) FromPip() bool { return strings.HasPrefix(filepath.Base(in.Root), "_rocm_sdk") }

// pipSites lists the package folders of the Python that the programs in bin belong to.
func pipSites(bin string) []string {
	// The second pattern is for pyenv, whose shims stand for the programs of all its Pythons.
	return glob(filepath.Dir(bin), "lib*/python*/*-packages", "versions/*/lib/python*/site-packages")
}

// pipRoots finds the development trees of the rocm-sdk on PATH. The error is for when none of them opens, and is nil
// if there is no rocm-sdk.
func pipRoots(env run.Env) (roots []string, whyNone error) {
	sdk, err := env.LookPath("rocm-sdk")
	if err != nil {
		return nil, nil
	}
	whyNone = &NotReadyError{
		Problem: "TheRock's " + sdk + " has no development files beside it",
		Fix: "Install rocm[devel,libraries] with the pip that installed it, then run `rocm-sdk init`. " +
			"If they are elsewhere, set ROCM_PATH to what `rocm-sdk path --root` prints",
	}
	for _, site := range pipSites(filepath.Dir(resolve(sdk))) {
		if err := checkUnpacked(site); err != nil {
			whyNone = err
		}
		roots = append(roots, glob(site, "_rocm_sdk_devel*")...)
	}
	return roots, whyNone
}

// checkUnpacked looks for the archive, which TheRock deletes as the last step of unpacking it.
func checkUnpacked(site string) error {
	if firstIn(site, "rocm_sdk_devel/_devel.tar", "rocm_sdk_devel/_devel.tar.xz") == "" {
		return nil
	}
	return &NotReadyError{
		Problem: fmt.Sprintf("TheRock's development files in %s are not unpacked yet", site),
		Fix:     "Run `rocm-sdk init`, and let it finish",
		site:    site,
	}
}

// usableParts is what works of packages that are not unpacked: the real rocminfo. Without it, a search of PATH would
// find the wrapper, which unpacks.
func usableParts(err error) Install {
	if packed, is := errors.AsType[*NotReadyError](err); is && packed.site != "" {
		return Install{Rocminfo: firstIn(packed.site, "_rocm_sdk_core*/bin/rocminfo")}
	}
	return Install{}
}

// samePipInstall reports whether a file, with its links resolved, came with this tree although it lies outside it:
// a library in a sibling package, or a wrapper beside rocm-sdk.
func (in Install) samePipInstall(file string) bool {
	if !in.FromPip() {
		return false
	}
	own, bin := filepath.Dir(resolve(in.Root)), filepath.Dir(file)
	for _, site := range pipSites(bin) {
		if resolve(site) == own && firstIn(bin, "rocm-sdk") != "" {
			return true
		}
	}
	return strings.HasPrefix(file, filepath.Join(own, "_rocm_sdk_"))
}
