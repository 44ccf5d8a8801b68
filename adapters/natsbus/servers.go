package natsbus

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
)

// servers is a checked list of URLs.
type servers struct {
	urls  string // with credentials
	hosts string // fit for a message
}

// The parser's own errors quote the URL, password and all.
var errBadURL = errors.New("the NATS address must look like nats://[user:password@]host[:port], with commas between servers " +
	"and any of / ? # , % in the password percent-encoded")

func parseServers(list string) (servers, error) {
	var urls, hosts []string
	for text := range strings.SplitSeq(strings.Trim(list, "\ufeff \t\r\n,"), ",") {
		// Beside credentials, a part without a scheme may be half of a password.
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") && !strings.Contains(list, "@") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) ||
			strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
			return servers{}, errBadURL
		}
		clean := url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}
		urls, hosts = append(urls, strings.ReplaceAll(clean.String(), ",", "%2C")), append(hosts, u.Host)
	}
	return servers{strings.Join(urls, ","), strings.Join(hosts, ", ")}, nil
}

func isRefusal(err error) bool {
	return errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAuthRevoked)
}

// explain words one of the client's errors for an operator.
func (s servers) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case isRefusal(err):
		return fmt.Errorf("NATS at %s refused the credentials; check the user and password, or the token, in its URL: %w", s.hosts, err)
	case errors.Is(err, nats.ErrPermissionViolation):
		return fmt.Errorf("NATS at %s must let this user publish and subscribe to %s>: %w", s.hosts, subjectRoot, err)
	}
	return fmt.Errorf("no connection to NATS at %s: %w", s.hosts, err)
}
