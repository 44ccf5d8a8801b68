package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"runtime"
	"slices"
	"time"

	"go.uber.org/dig"
	"go.uber.org/fx"
)

// stopTimeout bounds the shutdown of one module.
const stopTimeout = 10 * time.Second

// headroomBytes counts as live heap and is never touched. With only a quiet gateway's few
// megabytes to go by, the collector takes a sixth of the CPU of relayed files and terminal output.
const headroomBytes = 6 << 20

// Serve runs a gateway until ctx ends.
func Serve(ctx context.Context, cfg GatewayConfig, log *slog.Logger, more ...fx.Option) error {
	defer runtime.KeepAlive(make([]byte, headroomBytes))
	return run(ctx, log, fx.Options(Gateway(cfg), fx.Options(more...)), waitForEnd)
}

// RunAgent runs a headless agent until ctx ends.
func RunAgent(ctx context.Context, cfg AgentConfig, log *slog.Logger, more ...fx.Option) error {
	return run(ctx, log, fx.Options(Agent(cfg), fx.Options(more...)), waitForEnd)
}

// Up runs a gateway and an agent that is connected to it, until ctx ends. It
// sets the agent's GatewayURL and Token, and calls ready with the sign-in URL.
// An empty Allow stands for all.
func Up(ctx context.Context, gateway GatewayConfig, agent AgentConfig, log *slog.Logger, ready func(signInURL string)) error {
	defer runtime.KeepAlive(make([]byte, headroomBytes))
	agent.Allow, agent.Private = cmp.Or(agent.Allow, "all"), append(gateway.privateFiles(), agent.Private...)
	gateway.localToken, agent.gatewayToken = rand.Text(), gateway.Token
	var listener net.Listener
	local := new(localListener)
	return run(ctx, log, fx.Options(Gateway(gateway), fx.Supply(local), fx.Populate(&listener)), func(ctx context.Context) error {
		base := "http://" + reachable(listener.Addr())
		agent.GatewayURL, agent.Token = base, gateway.localToken
		if local.Listener != nil {
			base, agent.GatewayURL = "https://"+reachable(listener.Addr()), "http://"+local.Addr().String()
		}
		return run(ctx, log, Agent(agent), func(ctx context.Context) error {
			ready(base + "/#token=" + url.QueryEscape(gateway.Token))
			return waitForEnd(ctx)
		})
	})
}

// reachable is a host:port at which this machine reaches a listener.
func reachable(address net.Addr) string {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: tcp.Port}).String()
	}
	return address.String()
}

func waitForEnd(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// endRun lets a part that cannot go on stop the rest. fx's Shutdowner would take over the process's signals.
type endRun func()

// run starts a module, and stops it when while returns.
func run(ctx context.Context, log *slog.Logger, module fx.Option, while func(context.Context) error) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	opened := new(openedSoFar)
	application := fx.New(fx.NopLogger, fx.Supply(log, endRun(end)), fx.Decorate(opened.watch), module)
	if application.Err() != nil {
		opened.close(ctx)
	}
	if err := application.Start(ctx); err != nil {
		// Users need the cause, not the path through the graph that led to it.
		return dig.RootCause(err)
	}
	err := while(ctx)
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	return errors.Join(err, application.Stop(stopping))
}

// openedSoFar remembers what constructors have opened, since fx stops nothing when a later constructor fails.
type openedSoFar struct {
	fx.Lifecycle
	closers []func(context.Context) error
}

func (o *openedSoFar) watch(lifecycle fx.Lifecycle) fx.Lifecycle {
	o.Lifecycle = lifecycle
	return o
}

func (o *openedSoFar) Append(hook fx.Hook) {
	if o.Lifecycle.Append(hook); hook.OnStart == nil && hook.OnStop != nil {
		o.closers = append(o.closers, hook.OnStop)
	}
}

func (o *openedSoFar) close(ctx context.Context) {
	for _, release := range slices.Backward(o.closers) {
		_ = release(ctx) // the cause of the failure matters more
	}
}

// startLoop runs loop until the function that it returns is called.
func startLoop(loop func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		loop(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}
