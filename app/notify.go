package app

import (
	"log/slog"

	"github.com/patchbay/patchbay/adapters/webpush"
	"github.com/patchbay/patchbay/app/internal/directory"
	"github.com/patchbay/patchbay/app/internal/notify"
	"github.com/patchbay/patchbay/ports"
)

func newPushSender() ports.PushSender { return webpush.New() }

func newNotify(store ports.CredentialStore, known *directory.Service, sender ports.PushSender, log *slog.Logger) *notify.Service {
	return notify.New(store, known.GrantOf, sender, log)
}
