package agents_test

import (
	"encoding/json"
	"testing"

	"github.com/patchbay/patchbay/domain/agents"
)

func FuzzPublicSettingsHaveNoSpeechKeys(f *testing.F) {
	f.Add(`{"sttSecretSyn\u0063":{"key":"k"},"stt":null,"remote":{"enableWebGit":true}}`)
	f.Fuzz(func(t *testing.T, settings string) {
		_, public := agents.Gates(0).ReadSettings(settings)
		var got map[string]json.RawMessage
		if err := json.Unmarshal([]byte(public), &got); err != nil || got["sttSecretSync"] != nil || got["stt"] != nil && string(got["stt"]) != agents.SpeechOff {
			t.Errorf("got %s, %v", public, err)
		}
	})
}
