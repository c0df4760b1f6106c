package bench

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/self"
)

// deviceCode maps each HIP object below dir to a hash of all its GPU code and metadata, or to "" if it has none.
func deviceCode(dir string) (map[string]string, error) {
	code := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".cu.o") {
			return err
		}
		object, err := elf.Open(path)
		if err != nil {
			return err
		}
		defer object.Close()
		name := filepath.Base(path)
		code[name] = ""
		if section := object.Section(".hip_fatbin"); section != nil {
			data, err := section.Data()
			code[name] = fmt.Sprintf("%x", sha256.Sum256(data))
			return err
		}
		return nil
	})
	return code, err
}

// sameDeviceCode compares two builds. A difference is an error as well as a miss.
func sameDeviceCode(feature string, without, with Build) (Row, error) {
	var differing []string
	holding := 0
	for _, name := range slices.Sorted(maps.Keys(without.deviceCode)) {
		if other, ok := with.deviceCode[name]; !ok || other != without.deviceCode[name] {
			differing = append(differing, name)
		}
		if without.deviceCode[name] != "" {
			holding++
		}
	}
	row := Row{
		Name: "GPU code changed by " + feature, Value: float64(len(differing)), AtMost: true,
		Detail: fmt.Sprintf("of %d HIP objects, %d of them with GPU code", len(without.deviceCode), holding),
	}
	if len(differing) > 0 {
		return row, fmt.Errorf("%s changed the GPU code of %s. Do not use that feature with this ROCm, and run %s",
			feature, strings.Join(differing, ", "), self.Command("report"))
	}
	return row, nil
}
