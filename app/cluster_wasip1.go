package app

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"go.uber.org/fx"
)

var errNoPostgres = errors.New("the WASI build cannot dial out, so it cannot use PostgreSQL or NATS")

func (GatewayConfig) clusterAdapters() fx.Option { return fx.Error(errNoPostgres) }

// CopyToPostgres is not in this build.
func CopyToPostgres(context.Context, GatewayConfig, *slog.Logger, io.Writer) error {
	return errNoPostgres
}
