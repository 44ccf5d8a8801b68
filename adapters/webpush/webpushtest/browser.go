// Package webpushtest plays a push service and the browser behind it. It checks
// signatures and decrypts by the RFCs, with none of the sender's code.
package webpushtest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/push"
)

var (
	text          = base64.RawURLEncoding
	authorization = regexp.MustCompile(`^vapid t=([\w-]+\.([\w-]+))\.([\w-]{86}), ?k=([\w-]+)$`)
	topic         = regexp.MustCompile(`^[\w-]{1,32}$`)
)

// Browser is a porttest.PushService, and the http.Handler of its endpoint.
type Browser struct {
	t        *testing.T
	endpoint string
	key      *ecdh.PrivateKey
	auth     []byte
	status   atomic.Int64
	received chan [2]string
}

// New returns a browser that is subscribed at endpoint.
func New(t *testing.T, endpoint string) *Browser {
	key, _ := ecdh.P256().GenerateKey(rand.Reader)
	b := &Browser{t: t, endpoint: endpoint, key: key, auth: []byte(rand.Text()[:16]), received: make(chan [2]string, 64)}
	b.Answer(http.StatusCreated)
	return b
}

// Subscription has no owner.
func (b *Browser) Subscription() push.Subscription {
	return push.Subscription{Endpoint: b.endpoint, P256DH: text.EncodeToString(b.key.PublicKey().Bytes()), Auth: text.EncodeToString(b.auth)}
}

// Answer sets the status of the pushes that follow.
func (b *Browser) Answer(status int) { b.status.Store(int64(status)) }

// Received waits for the next push.
func (b *Browser) Received() (payload, signer string) {
	b.t.Helper()
	select {
	case got := <-b.received:
		return got[0], got[1]
	case <-time.After(time.Minute):
		b.t.Fatal("gave up waiting for a push")
		return "", ""
	}
}

// Unread counts the pushes that have come and were not taken.
func (b *Browser) Unread() int { return len(b.received) }

func (b *Browser) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	signer, unsigned := b.verify(r.Header)
	payload, unreadable := b.decrypt(r.Body)
	if err := errors.Join(unsigned, unreadable); err != nil {
		b.t.Errorf("a push with %v: %v", r.Header, err)
	}
	w.Header().Set("Location", b.endpoint)
	w.WriteHeader(int(b.status.Load()))
	b.received <- [2]string{string(payload), signer}
}

func decoded(encoded string) []byte {
	plain, _ := text.DecodeString(encoded)
	return plain
}

func (b *Browser) verify(header http.Header) (signer string, err error) {
	parts := authorization.FindStringSubmatch(header.Get("Authorization"))
	if parts == nil || header.Get("TTL") == "" || header.Get("Content-Encoding") != "aes128gcm" || !topic.MatchString(header.Get("Topic")) {
		return "", errors.New("a header is missing or malformed")
	}
	key, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), decoded(parts[4]))
	if err != nil {
		return "", err
	}
	signed, signature := sha256.Sum256([]byte(parts[1])), decoded(parts[3])
	if !ecdsa.Verify(key, signed[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:])) {
		return "", errors.New("the signature is wrong")
	}
	var claims struct {
		Aud, Sub string
		Exp      int64
	}
	_ = json.Unmarshal(decoded(parts[2]), &claims)
	if left := time.Until(time.Unix(claims.Exp, 0)); !strings.HasPrefix(b.endpoint, claims.Aud+"/") || claims.Sub == "" || left <= 0 || left > 24*time.Hour {
		return "", errors.New("the claims are wrong")
	}
	return parts[4], nil
}

func (b *Browser) decrypt(body io.Reader) ([]byte, error) {
	const saltEnd, keyStart, keyEnd, maxBytes = 16, 21, 86, 4096
	record, _ := io.ReadAll(body)
	if len(record) < keyEnd || len(record) > maxBytes {
		return nil, errors.New("the body has the wrong size")
	}
	sender, err := ecdh.P256().NewPublicKey(record[keyStart:keyEnd])
	if err != nil {
		return nil, err
	}
	shared, _ := b.key.ECDH(sender)
	secret, _ := hkdf.Key(sha256.New, shared, b.auth, "WebPush: info\x00"+string(b.key.PublicKey().Bytes())+string(sender.Bytes()), 32)
	key, _ := hkdf.Key(sha256.New, secret, record[:saltEnd], "Content-Encoding: aes128gcm\x00", 16)
	nonce, _ := hkdf.Key(sha256.New, secret, record[:saltEnd], "Content-Encoding: nonce\x00", 12)
	block, _ := aes.NewCipher(key)
	gcm, _ := cipher.NewGCM(block)
	padded, err := gcm.Open(nil, nonce, record[keyEnd:], nil)
	return bytes.TrimSuffix(bytes.TrimRight(padded, "\x00"), []byte{2}), err
}
