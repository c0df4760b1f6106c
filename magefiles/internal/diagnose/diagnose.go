// Package diagnose finds the first real error in a log, and says what caused it and what to do.
package diagnose

import "context"

// Kind names a kind of fault. The rules define many; a build acts on these.
type Kind string

const (
	// OutOfMemory is a compiler or linker that the host had no memory for. Fewer jobs may pass.
	OutOfMemory Kind = "out-of-memory"
	// Network is a download that failed. Another try may pass.
	Network Kind = "network"
	// Unknown is a failure that no rule explains.
	Unknown Kind = "unknown"
)

// Options tell File about the build that wrote the log. The zero value suits any log.
type Options struct {
	BuildDir string              // where relative paths of stamp logs start
	Groups   map[string][]string // patched file, relative to Paddle's root, to the edit groups that changed it
	From     int64               // the offset at which the failed step's output starts
}

// Finding is one cause of failure.
type Finding struct {
	Kind       Kind   `json:"kind"`
	Line       string `json:"line"`
	LineNumber int    `json:"line_number"`
	Cause      string `json:"cause"`
	Fix        string `json:"fix"`
}

// Report lists findings, the root cause first.
type Report struct {
	SchemaVersion int       `json:"schema_version"`
	Findings      []Finding `json:"findings"`
}

// File reads a log.
func File(ctx context.Context, path string, options Options) (Report, error) { return Report{}, nil }

// Text reads a log that is in memory, such as a command's error.
func Text(log string) Report { return Report{} }

// Summary gives the root cause, its fix and the log's path, in at most 12 lines.
func (r Report) Summary(logPath string) string { return "Log: " + logPath }

// Grouped lists every cause with the steps that it stopped.
func (r Report) Grouped() string { return "" }
