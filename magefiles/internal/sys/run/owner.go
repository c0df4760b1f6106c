package run

import "context"

// Owner names a piece of work, such as a work tree, so that a later run can find the processes that it left.
type Owner string

const ownerVariable = "MODEL_PADDLE_OWNER"

type ownerKey struct{}

// Process is a running child, grandchild or orphan.
type Process struct {
	PID, Parent int
	Name        string
	Command     string
	Memory      int64 // resident bytes
}

// Adopt marks every command that runs under the returned context, and all its descendants.
func (o Owner) Adopt(ctx context.Context) context.Context {
	return context.WithValue(ctx, ownerKey{}, o)
}

// Processes lists the owner's processes.
func (o Owner) Processes() []Process { return marked(ownerVariable, string(o)) }

// Reap kills them.
func (o Owner) Reap() { reap(ownerVariable, string(o)) }
