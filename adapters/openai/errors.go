package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
)

const (
	hidden = "[hidden]"
	// Shorter values, such as a placeholder key "x", would blot out ordinary words.
	minSecretBytes  = 4
	maxMessageBytes = 1000
)

// statusError consumes a response that is not a success.
func statusError(response *http.Response) error {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	var reply struct{ Error json.RawMessage }
	_ = json.Unmarshal(body, &reply) // any other body is shown as it is
	detail := cmp.Or(errorText(reply.Error), strings.TrimSpace(string(body)), "no explanation")
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		detail += " (check the provider's API key)"
	case code/100 == 3:
		detail = "it redirects to " + response.Header.Get("Location") + " (change the base URL if that is right)"
	}
	return fmt.Errorf("%s answered %s: %s", response.Request.URL.Host, response.Status, detail)
}

// errorText reads an "error" member, which servers send as a string or an object.
func errorText(member json.RawMessage) string {
	var text string
	if len(member) == 0 || json.Unmarshal(member, &text) == nil {
		return text
	}
	var object struct{ Message string }
	_ = json.Unmarshal(member, &object)
	return cmp.Or(object.Message, string(member))
}

// withoutSecrets hides what an endpoint echoed. It shortens only afterwards,
// so that no half of a secret is left.
func withoutSecrets(err error, provider settings.Provider) error {
	secrets := []string{provider.APIKey}
	for _, value := range provider.Headers {
		_, credential, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, credential)
	}
	message := err.Error()
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			for _, form := range []string{secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`)} {
				message = strings.ReplaceAll(message, form, hidden)
			}
		}
	}
	return errors.New(transcript.Cut(strings.ToValidUTF8(message, "?"), maxMessageBytes))
}
