package gormstore

import (
	"os"
	"strings"
)

// bootID changes whenever the machine starts. It is empty if it cannot be read.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
