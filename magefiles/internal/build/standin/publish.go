package standin

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"model-paddle/magefiles/internal/sys/store"
)

// publishAll splits the tree into Paddle's repository, those of its third parties, and plain downloads.
func publishAll(ctx context.Context, tree files, dir, tag string) error {
	for name, content := range tree.take("downloads") {
		if err := store.Write(filepath.Join(dir, "downloads", name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	// Paddle clones this one's moving branch during the build.
	flashAttention := tree.take("third_party/flashattn_hip")
	if _, err := flashAttention.publish(ctx, filepath.Join(dir, "flash-attention.git"), "dcu", "v1", nil); err != nil {
		return err
	}
	// Nothing may fetch OpenVINO, which is huge. Here it does not exist.
	submodules := map[string]string{"third_party/openvino": strings.Repeat("1", 40)}
	const entry = "[submodule \"third_party/%[1]s\"]\n\tpath = third_party/%[1]s\n" +
		"\turl = " + remote + "%[1]s.git\n\tignore = dirty\n"
	tree[".gitmodules"] = fmt.Sprintf(entry, "openvino")
	for _, name := range strings.Fields("eigen3 glog gloo onednn rocksdb warpctc warprnnt xxhash yaml-cpp") {
		commit, err := tree.take("third_party/"+name).publish(ctx, filepath.Join(dir, name+".git"), "main", "v1", nil)
		if err != nil {
			return err
		}
		submodules["third_party/"+name] = commit
		tree[".gitmodules"] += fmt.Sprintf(entry, name)
	}
	commit, err := tree.publish(ctx, filepath.Join(dir, "Paddle.git"), "develop", tag, submodules)
	if err != nil {
		return err
	}
	return store.Write(filepath.Join(dir, "commit"), []byte(commit), 0o644)
}
