// Package probe tries a gateway from outside, as its clients would, and changes
// nothing there. Its errors say what to do. A Gateway is safe for concurrent use.
package probe

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	timeout       = 10 * time.Second
	maxReplyBytes = 4 << 20
)

// Failure is what went wrong, with the way out.
type Failure struct{ What, Fix string }

func (f Failure) Error() string { return f.What + "; " + f.Fix }

// ErrCannotTell is the answer of a gateway that lacks the route for a question.
var ErrCannotTell = errors.New("this gateway cannot be asked")

// Gateway is the gateway at one address.
type Gateway struct {
	base      string
	transport *http.Transport
}

// Remote is the gateway at base, an http or https URL without a trailing slash.
func Remote(base string) Gateway {
	return Gateway{base, &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
}

// Own is the gateway on this machine. Its certificate is for a public name, so it is not checked; send it no token.
func Own(base string) Gateway {
	return Gateway{base, &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (g Gateway) get(ctx context.Context, path, token string) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.base+path, nil)
	if err != nil {
		return reply{}, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{Transport: g.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return reply{}, g.unreachable(errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return reply{}, g.unreachable(err)
	}
	return reply{response.StatusCode, response.Header, body}, nil
}

func (g Gateway) unreachable(err error) Failure {
	f := Failure{fmt.Sprintf("cannot reach %s: %v", g.base, err), "start the gateway, or check the address; for other machines it needs --http-addr :PORT"}
	_, unknownName := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch network, _ := errors.AsType[net.Error](err); {
	case unknownName:
		f.Fix = "check the host's name, and this machine's DNS or VPN"
	case untrusted:
		f.Fix = "use a name that the certificate has, renew it, or make this machine trust its issuer (on Linux, SSL_CERT_FILE will do)"
	case errors.Is(err, http.ErrSchemeMismatch):
		f.Fix = "use http:// for this port"
	case network != nil && network.Timeout():
		f.Fix = "check the address, and any firewall or VPN on the way"
	}
	return f
}

func (g Gateway) notAGateway(r reply) Failure {
	f := Failure{fmt.Sprintf("%s answered %d %s, and not as a gateway would", g.base, r.status, http.StatusText(r.status)), "check the port and the sub-path"}
	switch {
	case r.status/100 == 3:
		f.Fix = fmt.Sprintf("agents follow no redirect, so give the address behind it: it leads to %.200q", r.header.Get("Location"))
	case r.status == http.StatusBadRequest && strings.Contains(string(r.body), "HTTPS"):
		f.Fix = "use https:// for this port"
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		f.Fix = "a proxy in front wants a sign-in of its own, which agents cannot give: let Patchbay's paths through"
	case r.status >= http.StatusBadGateway:
		f.Fix = "the proxy cannot reach the gateway: start that, or correct the proxy's upstream address"
	}
	return f
}

// Reach fails unless a gateway answers.
func (g Gateway) Reach(ctx context.Context) error {
	r, err := g.get(ctx, "/healthz", "")
	var health struct{ OK bool }
	if err == nil && (json.Unmarshal(r.body, &health) != nil || !health.OK) {
		return g.notAGateway(r)
	}
	return err
}

// Ready fails unless the gateway can store. LiveAgent's gateway gives ErrCannotTell.
func (g Gateway) Ready(ctx context.Context) error {
	r, err := g.get(ctx, "/readyz", "")
	if err != nil {
		return err
	}
	var readiness struct{ Parts map[string]bool }
	if json.Unmarshal(r.body, &readiness) != nil || readiness.Parts == nil {
		return ErrCannotTell
	}
	var failing []string
	for part, works := range readiness.Parts {
		if !works {
			failing = append(failing, part)
		}
	}
	if slices.Sort(failing); len(failing) > 0 {
		return Failure{"the gateway runs, but these do not work: " + strings.Join(failing, ", "), "its log has the cause; look for a full disk, or a database or NATS server that is down"}
	}
	return nil
}

// SignIn fails unless the token admits a viewer. It returns how many agents that viewer would see online, or -1 if it may not know.
func (g Gateway) SignIn(ctx context.Context, token string) (online int, err error) {
	r, err := g.get(ctx, "/api/status", token)
	var answer struct {
		Agents []struct{ Online bool }
		Error  string
	}
	switch isJSON := json.Unmarshal(r.body, &answer) == nil; {
	case err != nil:
		return 0, err
	case !isJSON:
		return 0, g.notAGateway(r)
	case r.status == http.StatusForbidden:
		return -1, nil
	case r.status == http.StatusUnauthorized || r.status == http.StatusTooManyRequests:
		return 0, Failure{"the gateway refused the token", "give its token with --token-file; a scoped one may have expired or been revoked, and a proxy must pass Authorization on"}
	case r.status != http.StatusOK:
		return 0, Failure{"the gateway could not check the token: " + answer.Error, "see its log"}
	}
	for _, agent := range answer.Agents {
		if agent.Online {
			online++
		}
	}
	return online, nil
}

// SignInAgent fails unless the token would admit an agent with this id. Dialling
// as the agent would evict the running one, so LiveAgent's gateway gives ErrCannotTell.
func (g Gateway) SignInAgent(ctx context.Context, id, token string) error {
	r, err := g.get(ctx, "/api/admission?agent_id="+url.QueryEscape(id), token)
	var answer struct{ Admitted *bool }
	switch _ = json.Unmarshal(r.body, &answer); {
	case err != nil:
		return err
	case r.status == http.StatusTooManyRequests || answer.Admitted != nil && !*answer.Admitted:
		return Failure{"the gateway would refuse this token for agent " + id, "give the --agent-id that it was issued for, or get a new one with patchbay agents add or rotate"}
	case answer.Admitted == nil:
		return ErrCannotTell
	}
	return nil
}
