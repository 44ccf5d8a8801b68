package gormstore_test

import (
	"path/filepath"
	"testing"

	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestCredentialsContract(t *testing.T) {
	// These characters mean something in SQLite's file: addresses.
	store, err := gormstore.OpenCredentials(filepath.Join(t.TempDir(), "my data #1? 100%", "gateway.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	porttest.CredentialStore(t, store)
}
