package gormstore

import (
	"errors"
	"net/url"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/vfs"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
)

const soleOwnerVFS = "sole-owner"

// maxReaders is 1, since nothing would keep two connections to a file apart.
const maxReaders = 1

func init() { vfs.Register(soleOwnerVFS, soleOwner{vfs.Find("os").(vfs.VFSFilename)}) }

// sqliteDialector uses another driver, since the usual one does not build for WASI. In
// exclusive mode SQLite keeps the log's index in memory, so it needs no shared memory
// and leaves the same files as a native build does, also when it is killed.
func sqliteDialector(uri string, options url.Values) (gorm.Dialector, error) {
	options.Set("vfs", soleOwnerVFS)
	options["_pragma"] = append([]string{"locking_mode(exclusive)"}, options["_pragma"]...)
	pool, err := driver.Open(uri + "?" + options.Encode())
	if err != nil {
		return nil, err
	}
	return &sqlite.Dialector{Conn: pool}, nil
}

func isCorrupt(err error) bool {
	return errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB)
}

func isRefused(err error) bool { return errors.Is(err, sqlite3.ERROR) }

// soleOwner grants every lock, as WASI has none. That is sound because
// each file has one connection, and lockJournal keeps other gateways out.
type soleOwner struct{ vfs.VFSFilename }

func (s soleOwner) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := s.VFSFilename.OpenFilename(name, flags)
	if err != nil {
		return nil, flags, err
	}
	return ownedFile{file}, flags, nil
}

type ownedFile struct{ vfs.File }

func (ownedFile) Lock(vfs.LockLevel) error         { return nil }
func (ownedFile) Unlock(vfs.LockLevel) error       { return nil }
func (ownedFile) CheckReservedLock() (bool, error) { return false, nil }
