// Package config reads the settings: the environment, then local.env, then build-manifest.env.
package config

// Settings are the checked values in force.
type Settings struct {
	Root string // holds build-manifest.env, local.env and patches/

	PaddleRepo, PaddleTag string
	PaddleCommit          string // "" when nothing pins the source
	ROCmVersion           string // the one to prefer
	ROCmPath              string // "" means search
	Targets               []string
	Python                string
	Jobs                  int // 0 means work it out
	PrecompiledHeaders    bool
	DistccHosts           string
	Cache                 string // absolute
	PatchesEnable         []string
	PatchesSkip           []string
	ExtraCMakeArgs        []string
	ReleaseRepo           string
	SysRoot               string // GHW_CHROOT: /sys, /proc and /dev are read below it

	// Values maps every setting to its text in force, with credentials removed.
	Values map[string]string
	// Chosen maps each setting that the user gave to its place: "local.env:3" or "the environment".
	Chosen map[string]string
	// Warnings are about the settings files themselves.
	Warnings []string
}

// Where names the place that a setting came from, for an error message.
func (s Settings) Where(key string) string {
	if place := s.Chosen[key]; place != "" {
		return place
	}
	return manifestFile
}

const (
	manifestFile = "build-manifest.env"
)
