package notify

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
	"github.com/patchbay/patchbay/domain/runs"
)

const (
	// maxAlerts and maxDeliveries bound what may wait to be addressed, and be on its way. Past either a notice is dropped.
	maxAlerts     = 1024
	maxDeliveries = 1024
)

// retryDelays ride out a push service's bad minute, or the gateway's own.
var retryDelays = []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute}

type alert struct {
	agent agents.ID
	entry runs.Entry
}

// Alert queues a run's news for every device that may hear of it. It never waits.
func (s *Service) Alert(agent agents.ID, entry runs.Entry) {
	select {
	case s.alerts <- alert{agent, entry}:
	default:
		s.log.Warn("notification dropped", "agent_id", agent, "reason", "too many are waiting")
	}
}

type route struct{ endpoint, subject string }

// delivery is one notice on its way to one device.
type delivery struct {
	replaced chan struct{} // closed once a later notice has the same route
	done     chan struct{}
}

// Run sends alerts until ctx ends. A push service that is slow delays no other.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	var latest sync.Map // route → *delivery
	slots := make(chan struct{}, maxDeliveries)
	for {
		var a alert
		select {
		case a = <-s.alerts:
		case <-ctx.Done():
			return
		}
		notice, devices, err := s.address(ctx, a)
		if err != nil && ctx.Err() == nil {
			s.log.Error("cannot read who is to be notified", "error", err)
		}
		for _, to := range devices {
			if len(slots) == cap(slots) {
				s.log.Warn("notification dropped", "agent_id", a.agent, "reason", "too many are on their way")
				break
			}
			slots <- struct{}{}
			key, d := route{to.Endpoint, notice.Subject()}, &delivery{make(chan struct{}), make(chan struct{})}
			before, follows := latest.Swap(key, d)
			running.Go(func() {
				// An old notice that arrived late would cover the new one.
				if follows {
					close(before.(*delivery).replaced)
					<-before.(*delivery).done
				}
				s.deliver(ctx, to, notice, d.replaced)
				latest.CompareAndDelete(key, d)
				close(d.done)
				<-slots
			})
		}
	}
}

// address finds the devices for an alert, and drops the subscriptions whose token is no longer valid.
func (s *Service) address(ctx context.Context, a alert) (notice push.Notice, devices []push.Subscription, err error) {
	all, err := s.store.Subscriptions(ctx)
	if err != nil || len(all) == 0 {
		return notice, nil, err
	}
	agent, err := s.store.Find(ctx, a.agent)
	if errors.Is(err, credentials.ErrUnknownAgent) { // its runs ended because it was deleted
		return notice, nil, nil
	} else if err != nil {
		return notice, nil, err
	}
	for _, to := range all {
		switch grant, refusal := s.grants(ctx, to.Owner); {
		case errors.Is(refusal, credentials.ErrUnauthorized):
			err = errors.Join(err, s.store.DeleteSubscription(ctx, to.Owner, to.Endpoint))
		case refusal != nil:
			err = errors.Join(err, refusal)
		case grant.Check(credentials.Read, a.agent) == nil:
			devices = append(devices, to)
		}
	}
	return push.NoticeOf(agent, a.entry), devices, err
}

func (s *Service) deliver(ctx context.Context, to push.Subscription, notice push.Notice, replaced <-chan struct{}) {
	for try := 0; ; try++ {
		err := s.send(ctx, to, notice)
		if err == nil || errors.Is(err, push.ErrGone) || ctx.Err() != nil {
			return
		}
		if failure, _ := errors.AsType[push.Failure](err); !failure.Passing || try == len(retryDelays) {
			s.log.Warn("notification not delivered", "agent_id", notice.Agent, "error", err)
			return
		}
		select {
		case <-time.After(retryDelays[try]):
		case <-replaced:
			return
		case <-ctx.Done():
			return
		}
		if _, err := s.grants(ctx, to.Owner); errors.Is(err, credentials.ErrUnauthorized) {
			return
		}
	}
}
