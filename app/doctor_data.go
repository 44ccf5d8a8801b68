package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/patchbay/patchbay/adapters/datadir"
	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/app/internal/agent/programs"
	"github.com/patchbay/patchbay/ports"
)

func (d *doctor) checkData(ctx context.Context) {
	const check = "data folder"
	dir, before := d.Data.Dir, d.failures
	if err := datadir.CheckWritable(dir); err != nil {
		d.fail(check, err, "")
		return
	}
	entries, err := d.Data.entries()
	if errors.Is(err, errHeldByWASI) {
		d.hasGateway = true
		d.skip(check, "a WASI gateway is running on "+dir+", so its databases cannot be read")
		return
	} else if err != nil {
		d.fail(check, err, "give the --data-dir and --agent-db that Patchbay runs with")
		return
	}
	var sound []string
	for _, entry := range entries {
		d.checkPrivate(entry)
		if entry.IsDatabase && d.checkDatabase(ctx, entry.Path) {
			sound = append(sound, filepath.Base(entry.Path))
		}
	}
	switch {
	case d.failures > before:
	case len(sound) == 0 && d.InPostgres:
		d.pass(check, dir+" can be written; the gateway's data is in PostgreSQL")
	case len(sound) == 0:
		d.pass(check, dir+" can be written, and has no data yet")
	default:
		d.pass(check, dir+" can be written, and these are whole: "+strings.Join(sound, ", "))
	}
}

func (d *doctor) checkPrivate(entry datadir.Entry) {
	isSecret := entry.IsDatabase || filepath.Base(entry.Path) == "token"
	if info, err := os.Stat(entry.Path); isSecret && err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		d.warn("data folder", entry.Path+" is open to other users", "chmod 600 "+shellWord(entry.Path))
	}
}

func (d *doctor) checkDatabase(ctx context.Context, path string) (sound bool) {
	err, fix := gormstore.Verify(ctx, path), "stop Patchbay, move the folder aside and run patchbay restore"
	switch name := filepath.Base(path); {
	case name != "agent.db":
		if d.hasGateway = true; strings.HasSuffix(name, ".journal.db") {
			fix = "stop the gateway and delete this file; agents keep the history"
		}
	case err == nil:
		d.hasAgent = true
		err = d.peekAgent(ctx, path)
	}
	if err != nil {
		d.fail("data folder", fmt.Errorf("%s: %w", path, err), fix)
	}
	return err == nil
}

func (d *doctor) peekAgent(ctx context.Context, path string) error {
	return gormstore.PeekAgent(ctx, path, func(store ports.SettingsStore) (err error) {
		if d.storedID, err = store.AgentID(ctx); err != nil {
			return err
		}
		if d.storedSettings, err = store.Settings(ctx); err != nil {
			return err
		}
		d.storedEngines, err = programs.Stored(ctx, store)
		return err
	})
}
