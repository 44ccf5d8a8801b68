package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

// dataSettings find the data of a Patchbay that was started with the same flags and variables.
type dataSettings struct{ dir, agentDB, database string }

func (s *dataSettings) flags() []cli.Flag {
	s.dir = usualDataDir()
	return []cli.Flag{
		text("data-dir", &s.dir, "the data is in `DIR`", "DATA_DIR"),
		text("agent-db", &s.agentDB, "the credentials' `FILE`, if not gateway.db in the data folder", "AGENT_DB"),
		text("database", &s.database, "the gateway's SQLite `FILE` or PostgreSQL URL; it wins over --agent-db"),
	}
}

func (s *dataSettings) folder() app.DataFolder {
	if namesPostgres(s.database) {
		return app.DataFolder{Dir: s.dir}
	}
	return app.DataFolder{Dir: s.dir, Database: cmp.Or(s.database, s.agentDB)}
}

// usualDataDir is that of up and agent, unless only that of serve exists.
func usualDataDir() string {
	base, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	own, ofServe := filepath.Join(base, "patchbay"), filepath.Join(base, "liveagent")
	if !exists(own) && exists(filepath.Join(ofServe, "gateway.db")) {
		return ofServe
	}
	return own
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
