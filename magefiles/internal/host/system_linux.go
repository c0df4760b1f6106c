package host

import (
	"os/user"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// OwningGID is the number of a file's group, or "".
func OwningGID(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	return strconv.Itoa(int(stat.Gid))
}

// owningGroup is the name of a file's group, or its number where it has no name, as in a container.
func owningGroup(path string) string {
	id := OwningGID(path)
	if group, err := user.LookupGroupId(id); err == nil {
		return group.Name
	}
	return id
}

// FreeDisk is the room, in bytes, on the file system that holds path or would hold it.
func FreeDisk(path string) int64 {
	var stat unix.Statfs_t
	for unix.Statfs(path, &stat) != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return int64(stat.Bavail) * stat.Bsize
}

// OpenFiles is the number of open files that a build can raise its limit to.
func OpenFiles() uint64 {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	return limit.Max
}
