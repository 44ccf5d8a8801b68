// Package adminclient calls a gateway's routes for agents and tokens.
package adminclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	timeout       = 30 * time.Second
	maxReplyBytes = 16 << 20
)

// Client is safe for concurrent use.
type Client struct {
	base, token string
	http        http.Client
}

// Agent is an entry of the directory.
type Agent struct {
	ID       string `json:"agent_id"`
	Name     string `json:"name"`
	Online   bool   `json:"online"`
	HasToken bool   `json:"has_token"`
	Version  string `json:"agent_version"`
}

// BaseURL cleans a gateway's address, which may have a sub-path, into an http or https URL without a trailing slash.
func BaseURL(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err == nil {
		u.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
	}
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", errors.New("a gateway's address looks like http://host:7337 or https://host/path")
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}).String(), nil
}

// New returns a client of the gateway at address.
func New(address, token string) (*Client, error) {
	base, err := BaseURL(address)
	if err != nil {
		return nil, err
	}
	// Following a redirect would turn a POST into a GET.
	stayPut := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, token: strings.TrimSpace(token), http: http.Client{Timeout: timeout, CheckRedirect: stayPut}}, nil
}

// URL is the gateway's address, without a trailing slash.
func (c *Client) URL() string { return c.base }

// List returns every agent, oldest first.
func (c *Client) List(ctx context.Context) (all []Agent, err error) {
	for number := 1; ; number++ {
		var page struct {
			Agents  []Agent `json:"agents"`
			HasMore bool    `json:"has_more"`
		}
		if err := c.call(ctx, http.MethodGet, fmt.Sprintf("/api/agents?page=%d&page_size=200", number), nil, &page); err != nil {
			return nil, err
		}
		if all = append(all, page.Agents...); !page.HasMore {
			return all, nil
		}
	}
}

// IssueToken adds an agent or replaces its token, and sets its name.
func (c *Client) IssueToken(ctx context.Context, id, name string) (token string, err error) {
	var issued struct {
		Token string `json:"token"`
	}
	err = c.call(ctx, http.MethodPost, "/api/agents/"+url.PathEscape(id)+"/token", map[string]string{"name": name}, &issued)
	return issued.Token, err
}

// Rename sets an agent's name.
func (c *Client) Rename(ctx context.Context, id, name string) error {
	return c.call(ctx, http.MethodPatch, "/api/agents/"+url.PathEscape(id), map[string]string{"name": name}, new(struct{}))
}

// Remove deletes an agent.
func (c *Client) Remove(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, "/api/agents/"+url.PathEscape(id), nil, new(struct{}))
}

func (c *Client) call(ctx context.Context, method, path string, fields, result any) (err error) {
	var body []byte
	if fields != nil {
		if body, err = json.Marshal(fields); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach the gateway; check --gateway: %w", err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	var refusal struct {
		Error string `json:"error"`
	}
	switch {
	case err != nil:
		return fmt.Errorf("read the gateway's answer: %w", err)
	case response.StatusCode == http.StatusOK && json.Unmarshal(reply, result) == nil:
		return nil
	case response.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%s refused the token; give its gateway token with --token-file", c.base)
	case json.Unmarshal(reply, &refusal) == nil && refusal.Error != "":
		return fmt.Errorf("the gateway refused: %s", refusal.Error)
	}
	return fmt.Errorf("%s answered %s, and not as a gateway would; check --gateway", c.base, response.Status)
}
