package diagnose

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"model-paddle/magefiles/internal/host"
	"model-paddle/magefiles/internal/sys/self"
)

// DiskIsFull reports whether the disk of dir or of the temporary folder has next to no room. Many tools hide that
// cause: to CMake, a test program that cannot be written is a missing package. They free a little as they fail.
func DiskIsFull(dir string) bool {
	const nextToNothing = 16 << 20
	return min(host.FreeDisk(dir), host.FreeDisk(os.TempDir())) < nextToNothing
}

// NextStep is the advice for an error that any file operation can meet. It is "" if the error is of another kind, or
// has that advice already. It goes by the text, which is all that there is of a child's errno.
func NextStep(err error, cacheDir string) string {
	text, temp := err.Error(), os.TempDir()
	says := func(errnos ...syscall.Errno) bool {
		return slices.ContainsFunc(errnos, func(errno syscall.Errno) bool {
			return strings.Contains(strings.ToLower(text), errno.Error())
		})
	}
	// git gives no errno for some of the files that it cannot write.
	cannotWrite := strings.Contains(text, "write") && cacheDir != "" && DiskIsFull(cacheDir)
	inCache := cacheDir != "" && strings.Contains(text, cacheDir)
	info, tempErr := os.Stat(temp)
	switch {
	case strings.Contains(text, "MODEL_PADDLE_CACHE") || strings.Contains(text, "TMPDIR"):
		return ""
	case (tempErr != nil || !info.IsDir()) && strings.Contains(text, temp):
		return fmt.Sprintf("TMPDIR is %s, which is not a folder. Make it, or unset TMPDIR, and run the command again", temp)
	case says(syscall.ENOSPC, syscall.EDQUOT) || cannotWrite:
		return fmt.Sprintf("A disk is full. Free space (%s shows what the cache holds), or point MODEL_PADDLE_CACHE and "+
			"TMPDIR at a larger disk. Then run the command again", self.Command("clean"))
	case says(syscall.EROFS, syscall.EACCES) && inCache:
		return fmt.Sprintf("Make %s yours to write to, or set MODEL_PADDLE_CACHE to a folder that is. "+
			"Then run the command again", cacheDir)
	case says(syscall.EROFS):
		return "That disk is read-only. Mount it for writing, or choose another folder (MODEL_PADDLE_CACHE and TMPDIR " +
			"set the tool's own). Then run the command again"
	}
	return ""
}

// blameDisk makes a full disk the one cause of a failure, whatever the log made of it.
func (r *Report) blameDisk() {
	full := Text("error: " + syscall.ENOSPC.Error()).Findings[0]
	if len(r.Findings) > 0 {
		first := r.Findings[0]
		full.Line, full.LineNumber, full.Log, full.Message = first.Line, first.LineNumber, first.Log, first.Message
	}
	r.Findings, r.Omitted = []Finding{full}, 0
}
