//go:build !linux

package localwork

import "time"

func changedAt(string) time.Time { return time.Time{} }
