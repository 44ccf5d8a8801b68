package jsonlink

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

const (
	defaultListed = 100
	maxListed     = 1000
)

type keyParams struct {
	Key     string `json:"key"`
	AgentID string `json:"agentId"`
}

func (p keyParams) address() sessions.Address {
	return sessions.Address{Key: p.Key, AgentID: p.AgentID}
}

func (c call) listSessions(p struct {
	Limit     int    `json:"limit"`
	Offset    int    `json:"offset"`
	AgentID   string `json:"agentId"`
	Search    string `json:"search"`
	SpawnedBy string `json:"spawnedBy"`
}) error {
	if p.Limit < 0 || p.Offset < 0 {
		return c.invalid("limit and offset must not be negative")
	}
	return c.beside("", func() error {
		query := sessions.Query{AgentID: p.AgentID, Search: p.Search, SpawnedBy: p.SpawnedBy}
		rows, total, err := c.Sessions.List(c.ctx, c.client, query, p.Offset, min(cmp.Or(p.Limit, defaultListed), maxListed))
		if err != nil {
			return err
		}
		var next *int
		if end := p.Offset + len(rows); end < total {
			next = &end
		}
		c.answer(object{
			"ts": time.Now().UnixMilli(), "path": "", "count": len(rows), "totalCount": total,
			"hasMore": next != nil, "nextOffset": next, "defaults": defaults, "sessions": rows,
		})
		return nil
	})
}

func watch(on bool) func(call) error {
	return func(c call) error {
		c.Sessions.Watch(c.client, on)
		c.answer(object{"subscribed": on})
		return nil
	}
}

// follow runs on the reader, so that a prompt sent right behind it finds the subscription in place.
func (c call) follow(p struct {
	keyParams
	Cursor *string `json:"cursor"`
}) error {
	if err := c.require("key", p.Key); err != nil {
		return err
	}
	var from *routing.Cursor
	if p.Cursor != nil {
		cursor, err := routing.ParseCursor(*p.Cursor)
		if err != nil {
			return c.invalid(err.Error())
		}
		from = &cursor
	}
	return c.Sessions.Follow(c.ctx, c.client, p.address(), from, func(s routing.Subscription) {
		result := object{"subscribed": true, "key": s.Key.Shown()}
		if c.client.Cursors || from != nil {
			result["cursor"], result["reset"] = s.Cursor.String(), s.Reset
		}
		c.answer(result)
	})
}

func (c call) unfollow(p keyParams) error {
	if err := c.require("key", p.Key); err != nil {
		return err
	}
	key, err := c.Sessions.Unfollow(c.ctx, c.client, p.address())
	if err == nil {
		c.answer(object{"subscribed": false, "key": key.Shown()})
	}
	return err
}

// clearable is a text that null sets to empty.
type clearable struct{ text *string }

func (c *clearable) UnmarshalJSON(data []byte) error {
	c.text = new(string)
	return json.Unmarshal(data, c.text)
}

func (c call) patch(p struct {
	keyParams
	Verbosity clearable `json:"verboseLevel"`
	SpawnedBy *string   `json:"spawnedBy"`
}) error {
	if err := c.require("key", p.Key); err != nil {
		return err
	}
	row, err := c.Sessions.Patch(c.ctx, c.client, p.address(), sessions.Patch{Verbosity: p.Verbosity.text, SpawnedBy: p.SpawnedBy})
	if err == nil {
		c.answer(object{"ok": true, "path": "", "key": row.Key, "entry": row})
	}
	return err
}

func (c call) nodeEvent(p struct {
	Event       string          `json:"event"`
	PayloadJSON string          `json:"payloadJSON"`
	Payload     json.RawMessage `json:"payload"`
}) (err error) {
	event := strings.TrimSpace(p.Event)
	if event != "chat.subscribe" && event != "chat.unsubscribe" {
		c.answer(object{"ok": true})
		return nil
	}
	var named sessionParams
	_ = json.Unmarshal([]byte(cmp.Or(p.PayloadJSON, string(p.Payload))), &named) // what does not parse has no key
	if err := c.require("sessionKey", named.SessionKey); err != nil {
		return err
	}
	if event == "chat.subscribe" {
		return c.Sessions.Follow(c.ctx, c.client, named.address(), nil, func(routing.Subscription) { c.answer(object{"ok": true}) })
	}
	if _, err = c.Sessions.Unfollow(c.ctx, c.client, named.address()); err == nil {
		c.answer(object{"ok": true})
	}
	return err
}
