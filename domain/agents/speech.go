package agents

import (
	"encoding/json"
	"strings"
)

// SpeechOff is the speech-to-text setting that makes a stock UI hide its microphone.
const SpeechOff = `{"enabled":false,"provider":null,"providers":{}}`

const (
	speechSetting = "stt"
	speechSecrets = "sttSecretSync" // raw provider keys, meant for a gateway that does speech
)

// PublicSettings returns an agent's settings with speech-to-text switched off and its keys removed.
func PublicSettings(settingsJSON string) string {
	_, public := readSettings(settingsJSON)
	return public
}

func readSettings(settingsJSON string) (settings map[string]json.RawMessage, public string) {
	if json.Unmarshal([]byte(settingsJSON), &settings) != nil || settings == nil {
		// Secrets cannot be cut out of what does not parse; an empty object changes nothing.
		return nil, "{}"
	}
	if settings[speechSetting] == nil && settings[speechSecrets] == nil {
		return settings, settingsJSON
	}
	if delete(settings, speechSecrets); settings[speechSetting] != nil {
		settings[speechSetting] = json.RawMessage(SpeechOff)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(settings) // it was just parsed
	return settings, strings.TrimSpace(out.String())
}
