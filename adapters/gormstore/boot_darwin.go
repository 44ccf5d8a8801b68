package gormstore

import "syscall"

// bootID changes whenever the machine starts. It is empty if it cannot be read.
func bootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}
