package bench

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"model-paddle/magefiles/internal/sys/run"
	"model-paddle/magefiles/internal/sys/store"
)

// release runs the program that takes this measure, which needs the project's source.
func (b *bench) release(ctx context.Context) (rows []Row, err error) {
	if !b.hasSource() {
		b.UI.Info("The release measure is skipped: it needs Go and the project's source, which the tarball lacks.")
		return nil, nil
	}
	b.UI.Step("Releasing a 1.5 GB wheel to a loopback server")
	dir, err := os.MkdirTemp(b.scratch(""), "release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{"run", "./magefiles/internal/dev/bench/releasebench", dir}
	out, err := run.Cmd{Name: "go", Args: args, Dir: b.Settings.Root}.Output(ctx)
	if err == nil {
		err = json.Unmarshal([]byte(out), &rows)
	}
	return rows, err
}

// hasSource tells a checkout from the tarball.
func (b *bench) hasSource() bool { return store.Exists(filepath.Join(b.Settings.Root, "go.mod")) }
