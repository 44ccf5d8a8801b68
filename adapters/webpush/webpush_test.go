package webpush_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/internal/publicnet"
	"github.com/patchbay/patchbay/adapters/internal/publicnet/publicnettest"
	"github.com/patchbay/patchbay/adapters/webpush"
	"github.com/patchbay/patchbay/adapters/webpush/webpushtest"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/push"
	"github.com/patchbay/patchbay/ports/porttest"
)

func setUp(t *testing.T, address string) (*webpush.Sender, *webpushtest.Browser, *publicnettest.Network) {
	browser := webpushtest.New(t, "http://push.test/a-secret-path")
	network := publicnettest.New(t, browser.ServeHTTP)
	network.Name("push.test", address)
	return webpush.Through(publicnet.NewClient(network)), browser, network
}

func TestContract(t *testing.T) {
	sender, browser, _ := setUp(t, publicnettest.PublicAddress)
	porttest.PushSender(t, sender, browser)
}

func TestNoticesOfEverySizeArriveWhole(t *testing.T) {
	sender, browser, _ := setUp(t, publicnettest.PublicAddress)
	keys, _ := sender.NewKeys()
	for _, size := range []int{0, 894, 895, 896, 897, 898, 3900} { // around a step of the padding, and near the limit
		notice := push.Notice{Agent: agents.ID(strings.Repeat("a", size))}
		if err := sender.Send(t.Context(), keys, browser.Subscription(), notice); err != nil {
			t.Fatalf("%d bytes: %v", size, err)
		}
		if got, _ := browser.Received(); got != string(notice.Payload()) {
			t.Errorf("%d bytes: got %.80q", size, got)
		}
	}
}

func TestAnEndpointThatIsNotPublicIsNeverDialled(t *testing.T) {
	sender, browser, network := setUp(t, "127.0.0.1")
	keys, _ := sender.NewKeys()
	failure, _ := errors.AsType[push.Failure](sender.Send(t.Context(), keys, browser.Subscription(), push.Test()))
	want := push.Failure{Cause: "cannot reach the push service: not a public address"}
	if dialled := network.Dialled(); failure != want || len(dialled) > 0 {
		t.Errorf("got %+v after dialling %v, want %+v", failure, dialled, want)
	}
}
