package config

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Load reads the settings.
func Load(root string, getenv func(string) string) (Settings, error) {
	root, err := filepath.Abs(root)
	return Settings{
		Root: root, PaddleRepo: getenv("PADDLE_REPO"), PaddleTag: "v3.3.1", ROCmVersion: "7.2.0", ROCmPath: getenv("ROCM_PATH"),
		Targets: strings.Split(cmp.Or(getenv("AMDGPU_TARGETS"), "gfx1151"), ";"), Python: cmp.Or(getenv("PYTHON_BIN"), "python3.12"),
		Cache:   cmp.Or(getenv("MODEL_PADDLE_CACHE"), getenv("HOME")+"/.cache/model-paddle/paddle-rocm"),
		SysRoot: getenv("GHW_CHROOT"), ReleaseRepo: getenv("RELEASE_REPO"),
	}, err
}
