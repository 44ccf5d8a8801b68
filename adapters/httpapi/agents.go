package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

const (
	defaultPageSize = 50
	maxPageSize     = 200
	maxBodyBytes    = 4 << 10
)

var (
	errBadFilter = badRequest("invalid status filter")
	errBadBody   = badRequest("invalid request body")
)

type agentEntry struct {
	Agent          agents.ID `json:"agent_id"`
	Online         bool      `json:"online"`
	HasToken       bool      `json:"has_token"`
	Name           string    `json:"name"`
	RegisteredAt   time.Time `json:"registered_at"`
	TokenCreatedAt time.Time `json:"token_created_at,omitzero"`
	Version        string    `json:"agent_version,omitempty"`
	ConnectedSince int64     `json:"connected_since,omitempty"`
}

func (s *server) listAgents(c echo.Context) error {
	filter := strings.ToLower(strings.TrimSpace(c.QueryParam("status")))
	if filter != "" && filter != "all" && filter != "online" && filter != "offline" {
		return errBadFilter
	}
	registrations, err := s.Directory.Registrations(c.Request().Context())
	if err != nil {
		return echo.NewHTTPError(http.StatusInternalServerError, "list agents failed").SetInternal(err)
	}
	entries := []agentEntry{}
	for _, r := range registrations {
		status := s.Presence.Status(r.Agent)
		if !grantOf(c).Reaches(r.Agent) || filter == "online" && !status.Online || filter == "offline" && status.Online {
			continue
		}
		entries = append(entries, agentEntry{
			Agent: r.Agent, Online: status.Online, HasToken: r.Token != "", Name: r.Name,
			RegisteredAt: r.CreatedAt.UTC(), TokenCreatedAt: r.TokenIssuedAt.UTC(),
			Version: status.Version, ConnectedSince: agents.UnixSeconds(status.ConnectedSince),
		})
	}
	page, size := positive(c, "page", 1), min(positive(c, "page_size", defaultPageSize), maxPageSize)
	first := min(min(page-1, len(entries))*size, len(entries))
	end := min(first+size, len(entries))
	return c.JSON(http.StatusOK, echo.Map{
		"agents": entries[first:end], "page": page, "page_size": size, "total": len(entries), "has_more": end < len(entries),
	})
}

// positive reads a query parameter. Stock clients count on junk meaning the default.
func positive(c echo.Context, name string, fallback int) int {
	if n, err := strconv.Atoi(strings.TrimSpace(c.QueryParam(name))); err == nil && n > 0 {
		return n
	}
	return fallback
}

func (s *server) issueToken(c echo.Context) error {
	agent, name, err := agentAndName(c)
	if err != nil {
		return err
	}
	token, disconnected, err := s.Directory.IssueToken(c.Request().Context(), agent, name)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"agent_id": agent, "token": token, "disconnected": disconnected})
}

func (s *server) renameAgent(c echo.Context) error {
	agent, name, err := agentAndName(c)
	if err != nil {
		return err
	}
	if name == nil {
		name = new("")
	}
	if err := s.Directory.Rename(c.Request().Context(), agent, *name); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"agent_id": agent, "name": *name})
}

func (s *server) deleteAgent(c echo.Context) error {
	agent, err := pathAgent(c)
	if err != nil {
		return err
	}
	disconnected, err := s.Directory.Delete(c.Request().Context(), agent)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"agent_id": agent, "deleted": true, "disconnected": disconnected})
}

// pathParam unescapes, since echo routes by RawPath when there is one and leaves it escaped.
func pathParam(c echo.Context, name string) (string, error) {
	if c.Request().URL.RawPath != "" {
		return url.PathUnescape(c.Param(name))
	}
	return c.Param(name), nil
}

func pathAgent(c echo.Context) (agent agents.ID, err error) {
	text, err := pathParam(c, "id")
	if err == nil {
		agent, err = agents.ParseID(text)
	}
	if err != nil {
		return "", badRequest(err.Error())
	}
	return agent, nil
}

// agentAndName reads the path's agent and the body's name, which is nil if there is none.
func agentAndName(c echo.Context) (agents.ID, *string, error) {
	agent, err := pathAgent(c)
	if err != nil {
		return "", nil, err
	}
	var body struct {
		Name *string `json:"name"`
	}
	if err := readBody(c, maxBodyBytes, &body, errBadBody); err != nil {
		return "", nil, err
	}
	if body.Name == nil {
		return agent, nil, nil
	}
	name, err := credentials.ParseName(*body.Name)
	return agent, &name, err
}

// readBody decodes a JSON body without unknown keys. A blank one leaves into as it is.
func readBody(c echo.Context, limit int64, into any, malformed error) error {
	data, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, limit))
	if errors.As(err, new(*http.MaxBytesError)) {
		return badRequest(fmt.Sprintf("invalid request body: it is over %d KiB", limit>>10))
	} else if err != nil {
		return malformed
	}
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); len(data) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if decoder.DisallowUnknownFields(); !json.Valid(data) || decoder.Decode(into) != nil {
		return malformed
	}
	return nil
}
