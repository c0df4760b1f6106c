package host

import "os"

// InLab reports whether this process runs in the Debian root that .ci/lab sets up.
func InLab() bool { return os.Getenv("MODEL_PADDLE_IN_LAB") != "" }

// Toolchain names where this process runs, for a wheel's identity.
func Toolchain() string {
	if InLab() {
		return "debian"
	}
	return "host"
}
