// Package documents keeps a use case's small values in the settings store, as JSON.
package documents

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

// Load returns the zero value for a name that was never saved.
func Load[T any](ctx context.Context, store ports.SettingsStore, name string) (value T, err error) {
	stored, err := store.Document(ctx, name)
	if err == nil && len(stored) > 0 {
		err = json.Unmarshal(stored, &value)
	}
	if err != nil {
		return value, fmt.Errorf("read %s: %w", name, err)
	}
	return value, nil
}

// Save replaces a value.
func Save(ctx context.Context, store ports.SettingsStore, name string, value any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = store.SaveDocument(ctx, name, encoded)
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", name, err)
	}
	return nil
}

// Arguments reads a request's JSON, which may be left out.
func Arguments(text string, into any) error {
	if json.Unmarshal([]byte(cmp.Or(text, "{}")), into) != nil {
		return refusal.New(refusal.BadPayload, "the arguments must be a JSON object whose fields have the right types")
	}
	return nil
}
