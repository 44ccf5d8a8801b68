package staging

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/uploads"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestContract(t *testing.T) {
	store, err := New(filepath.Join(t.TempDir(), "uploads"))
	if err != nil {
		t.Fatal(err)
	}
	porttest.Uploads(t, store)
}

func TestAFullStoreRefusesTheWholeBatch(t *testing.T) {
	store, err := New(t.TempDir())
	sparse := filepath.Join(store.folder, "sparse")
	if err := errors.Join(err, os.WriteFile(sparse, nil, 0o600), os.Truncate(sparse, maxStoredBytes-1)); err != nil {
		t.Fatal(err)
	}
	_, err = store.Stage([]uploads.Incoming{{Name: "a", Data: []byte("1")}, {Name: "b", Data: []byte("2")}}, time.Now())
	if left, _ := os.ReadDir(store.folder); refusal.KindOf(err) != refusal.TooLarge || len(left) != 1 {
		t.Fatalf("got %v and the entries %v, want a refusal and nothing new", err, left)
	}
}
