package delivery

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/ports"
)

func TestStepThatWaitsForAFullRouterGoesOnWhileTheLimitIsLifted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := NewHub()
		router := NewRouter(hub, RouterConfig{}, new(ports.Usage))
		for range maxTasks + 1 {
			router.Do(func(*routing.Dispatcher, time.Time) {})
		}
		for range 2 {
			passed := false
			go func() {
				hub.AwaitRouter()
				passed = true
			}()
			if synctest.Wait(); passed {
				t.Fatal("a step passed a full backlog")
			}
			restore := router.LiftLimit()
			if synctest.Wait(); !passed {
				t.Fatal("a step still waits, and so does the answer behind it")
			}
			restore()
		}
	})
}
