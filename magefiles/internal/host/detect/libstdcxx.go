package detect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/version"
)

const (
	// oldLibstdcxx is the newest that every ROCm's clang accepts in GPU code, and the reference build's.
	oldLibstdcxx = 13
	// rocmForAnyLibstdcxx is the oldest ROCm whose clang is known to accept later ones.
	rocmForAnyLibstdcxx = "7.2"
)

// libstdcxxCheck tells missing headers from ones that are too new, by the errors of the C++ and the HIP test program.
func (in inspector) libstdcxxCheck(cxx, hip error) Check {
	const name = "libstdc++ headers"
	if cxx == nil && hip != nil && strings.Contains(hip.Error(), "__glibcxx_assert_fail") {
		tooNew := fail(name, "too new for this ROCm's clang, which refuses std::clamp in GPU code", "")
		return in.selectOldLibstdcxx(tooNew)
	}
	// clang selects the newest GCC's, even when that has no C++ headers.
	need := requirement{"g++ and libstdc++'s headers", "g++", "gcc-c++", "gcc", "gcc-c++"}
	newest := version.Major(filepath.Base(in.newestGCC()))
	if newest > 0 {
		need.apt = fmt.Sprintf("g++ libstdc++-%d-dev", newest)
	}
	check := compileCheck(name, "found by ROCm's clang", cxx, need)
	if check.lacks != nil && newest > oldLibstdcxx && version.Compare(in.install.Version, rocmForAnyLibstdcxx) < 0 {
		return in.selectOldLibstdcxx(check)
	}
	return check
}

// selectOldLibstdcxx adds the fix of using GCC 13's headers. Unlike CXXFLAGS, CCC_OVERRIDE_OPTIONS reaches every call
// of clang, a third party's too.
func (in inspector) selectOldLibstdcxx(check Check) Check {
	check.lacks = &requirement{about: "GCC 13's libstdc++ headers", apt: "libstdc++-13-dev",
		zypper: "libstdc++6-devel-gcc13"}
	gccDirs := "/usr/lib/gcc/x86_64-linux-gnu"
	if newest := in.newestGCC(); newest != "" {
		gccDirs = filepath.Join("/", strings.TrimPrefix(filepath.Dir(newest), in.top))
	}
	check.Fix = fmt.Sprintf("Then select them: export CCC_OVERRIDE_OPTIONS='#^--gcc-install-dir=%s/%d'\n"+
		"Or install ROCm %s", gccDirs, oldLibstdcxx, rocmForAnyLibstdcxx)
	return check
}

// newestGCC is the folder of the newest GCC's own files, or "".
func (in inspector) newestGCC() string {
	dirs, _ := filepath.Glob(filepath.Join(in.top, "usr/lib*/gcc/*-linux*/[0-9]*"))
	if len(dirs) == 0 {
		return ""
	}
	return slices.MaxFunc(dirs, func(a, b string) int { return version.Compare(filepath.Base(a), filepath.Base(b)) })
}
