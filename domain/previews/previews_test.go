package previews

import (
	"errors"
	"strings"
	"testing"
	"time"
)

var now = time.Unix(1000, 0)

func TestATargetIsOnLoopbackHoweverItIsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"5173": "http://localhost:5173", " :5173\n": "http://localhost:5173", "HTTP://LocalHost:5173/App/": "http://localhost:5173/App/",
		"0.0.0.0:80": "http://localhost:80", "[::1]:1": "http://[::1]:1", "127.0.0.2": "http://127.0.0.2",
	} {
		if got, err := ParseTarget(text); err != nil || got.String() != want {
			t.Errorf("%q: got %v and %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "0", "65536", "192.0.2.1", "example.com", "localhost.example.com", "https://localhost", "http://u@localhost", "localhost/#a", "localhost/a/../b",
	} {
		if got, err := ParseTarget(text); !errors.Is(err, errTarget) {
			t.Errorf("%q: got %v and %v, want it refused", text, got, err)
		}
	}
	if _, err := ParseTarget("localhost/" + strings.Repeat("x", maxTextBytes)); !errors.Is(err, errLongTarget) {
		t.Errorf("got %v for a long target", err)
	}
}

func TestMutations(t *testing.T) {
	var list List
	for _, step := range []struct {
		Mutation
		want error
	}{
		{Mutation{Action: "create", ID: "a", Target: "1"}, nil},
		{Mutation{Action: "create", ID: "b", Target: "2", TTLSeconds: new(uint32(5))}, errTTL},
		{Mutation{Action: "create", ID: "b", Target: "2", TTLSeconds: new(uint32(0))}, nil},
		{Mutation{Action: "update", ID: "a", Name: "shop"}, nil},
		{Mutation{Action: "update", ID: "a", Target: "example.com"}, errTarget},
		{Mutation{Action: "close", ID: "missing"}, errNotFound},
		{Mutation{Action: "other", ID: "a"}, errAction},
		{Mutation{Action: "create", ID: "c", Target: "3"}, nil},
		{Mutation{Action: "create", ID: "d", Target: "4"}, nil},
		{Mutation{Action: "create", ID: "e", Target: "5"}, nil},
		{Mutation{Action: "create", ID: "f", Target: "6"}, errFull},
	} {
		after, err := list.Apply(step.Mutation, now)
		if !errors.Is(err, step.want) {
			t.Fatalf("%+v: got %v, want %v", step.Mutation, err, step.want)
		} else if err == nil {
			list = after
		}
	}
	if want := (Tunnel{ID: "a", Name: "shop", Target: "http://localhost:1", ExpiresAt: 4600}); list[0] != want {
		t.Errorf("got %+v, want %+v", list[0], want)
	}
	if got := list.Live(now.Add(time.Hour)); len(got) != 1 || got[0].ID != "b" {
		t.Errorf("after an hour: got %+v, want only b", got)
	}
}

func TestARequestStaysWithinAListedTarget(t *testing.T) {
	const whole, part, expired = "http://localhost:1", "http://localhost:2/app/", "http://localhost:3"
	list := List{{Target: whole}, {Target: part}, {Target: expired, ExpiresAt: now.Unix()}}
	for request, want := range map[[2]string]string{
		{whole, ""}: whole + "/", {whole, "/a%2Fb?q=%20"}: whole + "/a%2Fb?q=%20", {whole, "//example.com/"}: whole + "//example.com/",
		{part, "/a"}: part + "a", {part, "/../a"}: "", {part, "/%2e%2e/a"}: "", {whole, "@example.com/"}: "", {whole, "http://example.com/"}: "",
		{expired, "/"}: "", {"http://localhost:2", "/"}: "", {"http://localhost:4", "/"}: "",
	} {
		got := ""
		if address, err := list.Locate(request[0], request[1], now); err == nil {
			got = address.String()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}
