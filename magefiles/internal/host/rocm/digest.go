package rocm

import (
	"path/filepath"

	"model-paddle/magefiles/internal/sys/store"
)

// CompilerDigests hashes the files that decide what a compile gives: hipcc, clang, its settings and the device
// libraries. A distribution can change these under one ROCm version.
func (in Install) CompilerDigests() ([]string, error) {
	files := []string{in.Hipcc, in.CXX, filepath.Join(in.ClangDir, "clang++")}
	for _, pattern := range []string{
		"*.cfg", "../amdgcn/bitcode/*.bc", "../lib/clang/*/amdgcn/bitcode/*.bc", "../lib/clang/*/lib/amdgcn/bitcode/*.bc",
	} {
		found, _ := filepath.Glob(filepath.Join(in.ClangDir, pattern))
		files = append(files, found...)
	}
	var digests []string
	for _, file := range files {
		sum, err := store.SHA256(file)
		if err != nil {
			return nil, err
		}
		digests = append(digests, sum)
	}
	return digests, nil
}
