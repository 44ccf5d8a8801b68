//go:build !wasip1

package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/patchbay/patchbay/adapters/gormstore"
)

// CopyToPostgres copies the stopped gateway's store at cfg.Database into the empty database at cfg.PostgresURL, and reports on out.
func CopyToPostgres(ctx context.Context, cfg GatewayConfig, log *slog.Logger, out io.Writer) error {
	journal := cfg.journalPath()
	if _, err := os.Stat(journal); errors.Is(err, fs.ErrNotExist) {
		journal = "" // the LiveAgent gateway keeps none
	}
	copied, err := gormstore.CopyToPostgres(ctx, cfg.Database, journal, cfg.PostgresURL, log)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Copied from %s: agents %d, tokens %d, conversations %d, events %d.\n",
		cfg.Database, copied.Rows["agents"], copied.Rows["tokens"], copied.Conversations, copied.Events)
	if len(copied.LeftBehind) > 0 {
		fmt.Fprintln(out, "Left behind, since Patchbay does not use them:", strings.Join(copied.LeftBehind, ", "))
	}
	return nil
}
