package localwork

import (
	"os"
	"syscall"
	"time"
)

// changedAt is when a file was last written or renamed, which no program can set back. It is zero for a folder.
func changedAt(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil || info.IsDir() {
		return time.Time{}
	}
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
