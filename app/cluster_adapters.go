//go:build !wasip1

package app

import (
	"context"
	"fmt"
	"log/slog"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/adapters/natsbus"
	"github.com/patchbay/patchbay/ports"
)

func (cfg GatewayConfig) clusterAdapters() fx.Option {
	return fx.Provide(cfg.openPostgres, cfg.connectBus,
		func(db *gormstore.Postgres) ports.CredentialStore { return db.Credentials() },
		func(db *gormstore.Postgres) ports.Leases { return db.Leases() },
	)
}

func (cfg GatewayConfig) openPostgres(lifecycle fx.Lifecycle, log *slog.Logger) (*gormstore.Postgres, error) {
	db, err := gormstore.OpenPostgres(context.Background(), cfg.PostgresURL, log)
	if err != nil {
		return nil, fmt.Errorf("--database: %w", err)
	}
	lifecycle.Append(fx.StopHook(db.Close))
	return db, nil
}

func (cfg GatewayConfig) connectBus(lifecycle fx.Lifecycle, log *slog.Logger) (ports.Bus, error) {
	if cfg.NATSURL == "" {
		log.Info("without --nats this gateway must be the only one on its database")
		return new(memory.Network).Bus(), nil
	}
	bus, err := natsbus.Connect(cfg.NATSURL, log)
	if err != nil {
		return nil, fmt.Errorf("--nats: %w", err)
	}
	lifecycle.Append(fx.StopHook(bus.Close))
	return bus, nil
}
