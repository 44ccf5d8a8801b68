// Package webpush sends notices by Web Push (RFC 8030, 8291 and 8292). A Sender is safe for concurrent use.
package webpush

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	library "github.com/SherClockHolmes/webpush-go"

	"github.com/patchbay/patchbay/adapters/internal/publicnet"
	"github.com/patchbay/patchbay/domain/push"
)

const (
	// contact is whom a push service would turn to. Some refuse a sender that names nobody, or a private host.
	contact     = "https://github.com/patchbay/patchbay"
	sendTimeout = 20 * time.Second
	// keptFor is how long a push service holds a notice for a device that is off: as long as the inbox does.
	keptFor = 24 * time.Hour

	// A notice is padded to a multiple of paddingBytes, which hides its length without filling a whole record.
	paddingBytes = 1024
	// framingBytes is the header, the delimiter and the tag of an encrypted record.
	framingBytes = 86 + 1 + 16
	topicBytes   = 24 // 32 characters, the most that a topic may have
)

// Sender is a ports.PushSender.
type Sender struct{ client *http.Client }

// New returns a sender that reaches public addresses only, since whoever has a token chooses the endpoint.
func New() *Sender { return Through(publicnet.NewClient(publicnet.System())) }

// Through returns a sender that goes wherever client does.
func Through(client *http.Client) *Sender {
	stayPut := *client
	stayPut.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Sender{&stayPut}
}

// NewKeys implements ports.PushSender.
func (*Sender) NewKeys() (keys push.Keys, err error) {
	keys.Private, keys.Public, err = library.GenerateVAPIDKeys()
	return keys, err
}

// Check implements ports.PushSender.
func (*Sender) Check(endpoint string) error {
	u, err := url.Parse(endpoint)
	if err != nil {
		return errors.New("it is not a URL")
	}
	return publicnet.CheckURL(u)
}

// Send implements ports.PushSender.
func (s *Sender) Send(ctx context.Context, keys push.Keys, to push.Subscription, notice push.Notice) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	payload := notice.Payload()
	// The service sees the topic, so it is salted with a secret that it lacks.
	topic := sha256.Sum256([]byte(to.Auth + notice.Subject()))
	response, err := library.SendNotificationWithContext(ctx, payload,
		&library.Subscription{Endpoint: to.Endpoint, Keys: library.Keys{Auth: to.Auth, P256dh: to.P256DH}},
		&library.Options{
			HTTPClient: s.client, Subscriber: contact, VAPIDPublicKey: keys.Public, VAPIDPrivateKey: keys.Private,
			TTL: int(keptFor.Seconds()), Urgency: library.UrgencyHigh, Topic: base64.RawURLEncoding.EncodeToString(topic[:topicBytes]),
			RecordSize: min(uint32((len(payload)+framingBytes)/paddingBytes+1)*paddingBytes, library.MaxRecordSize),
		})
	if failed, ok := errors.AsType[*url.Error](err); ok { // its own text has the endpoint
		return push.Failure{Cause: "cannot reach the push service: " + failed.Err.Error(), Passing: !errors.Is(err, publicnet.ErrRefused)}
	} else if err != nil {
		return push.Failure{Cause: "cannot encrypt the notification: " + err.Error()}
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusNotFound, status == http.StatusGone:
		return push.ErrGone
	default:
		passing := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
		return push.Failure{Cause: fmt.Sprintf("the push service answered %d %s", status, http.StatusText(status)), Passing: passing}
	}
}
