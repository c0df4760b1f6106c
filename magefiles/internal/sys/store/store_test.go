package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWriteLeavesEqualContentAlone(t *testing.T) {
	path, old := filepath.Join(t.TempDir(), "new", "file"), time.Unix(1e9, 0)
	for _, step := range []struct {
		text    string
		touched bool
	}{{"a", true}, {"a", false}, {"b", true}} {
		if err := Write(path, []byte(step.text), 0o644); err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(path); info.ModTime().Equal(old) == step.touched {
			t.Errorf("%+v: modified at %v", step, info.ModTime())
		}
		_ = os.Chtimes(path, old, old)
	}
}

func TestUnmarshalRefusesWhatItCannotTrust(t *testing.T) {
	for text, want := range map[string]string{`{"schema_version": 2}`: "newer", `{"schema_version": 1`: "damaged"} {
		if err := Unmarshal("f", []byte(text), &struct{}{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
