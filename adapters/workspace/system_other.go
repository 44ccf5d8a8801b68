//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

const noWaiting = 0

func keepOwner(*os.File, fs.FileInfo) {}
