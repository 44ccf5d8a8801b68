// Package push holds the rules of Web Push notifications: what a subscription is, and what a device is told.
package push

import (
	"cmp"
	"crypto/ecdh"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/runs"
)

const (
	// MaxSubscriptions is how many one token keeps. Past it the one that was renewed longest ago goes.
	MaxSubscriptions = 32
	maxEndpointBytes = 2048
	authSecretBytes  = 16
)

var (
	// ErrGone means that the push service has ended a subscription for good.
	ErrGone = errors.New("the push service no longer knows this subscription; turn notifications off and on again")
	// ErrUnknown means that a token has no subscription with that endpoint.
	ErrUnknown = errors.New("this browser is not subscribed; turn notifications off and on again")
)

// Failure is a push that was not taken. Its cause is fit for a user, and leaves out the endpoint, which is a secret.
type Failure struct {
	Cause string
	// Passing says that the same push may be taken later.
	Passing bool
}

func (f Failure) Error() string { return f.Cause }

// Keys identify the gateway to push services (VAPID). Both are in base64url.
type Keys struct{ Public, Private string }

// Subscription is where one browser takes pushes.
type Subscription struct {
	Endpoint string
	// P256DH and Auth, in base64url, encrypt for the browser.
	P256DH, Auth string
	// Owner is the token that subscribed. The browser is told only what that token may read, and only while it is valid.
	Owner credentials.Hash
	// RenewedAt is in whole seconds.
	RenewedAt time.Time
}

// Clean normalises a subscription that came from outside, or says what is wrong with it.
func (s Subscription) Clean() (Subscription, error) {
	s.Endpoint = strings.TrimSpace(s.Endpoint)
	if u, err := url.Parse(s.Endpoint); err != nil || u.Scheme != "https" || len(s.Endpoint) > maxEndpointBytes {
		return s, fmt.Errorf("the endpoint must be an https URL of up to %d bytes", maxEndpointBytes)
	}
	point, secret := decodeKey(s.P256DH), decodeKey(s.Auth)
	if _, err := ecdh.P256().NewPublicKey(point); err != nil {
		return s, errors.New("keys.p256dh must be a P-256 public key in base64url")
	}
	if len(secret) != authSecretBytes {
		return s, fmt.Errorf("keys.auth must be %d bytes in base64url", authSecretBytes)
	}
	s.P256DH, s.Auth = base64.RawURLEncoding.EncodeToString(point), base64.RawURLEncoding.EncodeToString(secret)
	return s, nil
}

// decodeKey takes either alphabet of base64, padded or not, and returns nil for anything else.
func decodeKey(text string) []byte {
	key, err := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(strings.TrimSpace(text)))
	if err != nil {
		return nil
	}
	return key
}

// Notice is what a device is told. Its JSON form is what the page's service worker puts into words.
type Notice struct {
	// Kind is approval, question, completed, failed or test.
	Kind         string    `json:"kind"`
	Agent        agents.ID `json:"agent_id,omitempty"`
	AgentName    string    `json:"agent_name,omitempty"`
	Conversation string    `json:"conversation_id,omitempty"`
	// Title is the start of the prompt, and Detail the tool that asks or the cause of a failure.
	Title  string `json:"title,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Test is the notice that a user sends to try notifications out.
func Test() Notice { return Notice{Kind: "test"} }

// NoticeOf describes a run's news.
func NoticeOf(agent credentials.Registration, entry runs.Entry) Notice {
	n := Notice{Kind: "completed", Agent: agent.Agent, AgentName: agent.Name, Conversation: entry.Conversation, Title: entry.Title}
	switch last := len(entry.Asks) - 1; {
	case last >= 0 && entry.Asks[last].Question:
		n.Kind = "question"
	case last >= 0:
		n.Kind, n.Detail = "approval", entry.Asks[last].Tool
	case entry.Failed():
		n.Kind, n.Detail = "failed", entry.Message
	}
	return n
}

// Payload is the notice as it is sent.
func (n Notice) Payload() []byte {
	payload, _ := json.Marshal(n) // it holds only strings
	return payload
}

// Subject is the same for the notices of which a device needs only the latest.
func (n Notice) Subject() string {
	return string(n.Agent) + "\x00" + cmp.Or(n.Conversation, n.Title)
}
