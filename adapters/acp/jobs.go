package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/ports"
)

// maxJobs bounds a session's jobs. Those that are over make room, oldest first.
const maxJobs = 32

type object = map[string]any

// jobs serves ACP's terminal methods to one engine. It is safe for concurrent use.
type jobs struct {
	workdir string
	environ []string

	mu     sync.Mutex
	all    []*ownedJob // oldest first
	closed bool
}

type ownedJob struct {
	*job
	id       string
	maxBytes int
	// handedOver is set once a turn has ended with the job running. It then outlives its engine.
	handedOver bool
}

func (js *jobs) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method == sdk.ClientMethodTerminalCreate {
		return js.create(params)
	}
	var request struct{ TerminalID string }
	_ = json.Unmarshal(params, &request) // without an id it finds nothing
	j := js.find(request.TerminalID)
	if j == nil {
		return nil, sdk.NewInvalidParams("no such terminal")
	}
	switch method {
	case sdk.ClientMethodTerminalOutput:
		// The status comes first: output that is read after it is whole.
		code := j.exitCode()
		log := j.output.Last(j.maxBytes)
		if code == nil {
			return object{"output": log.Text, "truncated": log.Cut}, nil
		}
		return object{"output": log.Text, "truncated": log.Cut, "exitStatus": object{"exitCode": *code}}, nil
	case sdk.ClientMethodTerminalWaitForExit:
		select {
		case <-j.exited:
			return object{"exitCode": j.code}, nil
		case <-ctx.Done():
			return nil, sdk.NewInternalError(ctx.Err().Error())
		}
	case sdk.ClientMethodTerminalKill:
		j.Stop()
	case sdk.ClientMethodTerminalRelease:
		// What a finished command put in the background was meant to stay.
		if j.exitCode() == nil {
			j.Stop()
		}
	default:
		return nil, sdk.NewMethodNotFound(method)
	}
	return object{}, nil
}

func (js *jobs) create(params json.RawMessage) (any, *sdk.RequestError) {
	var request sdk.CreateTerminalRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	environ := slices.Clone(js.environ)
	for _, variable := range request.Env {
		environ = append(environ, variable.Name+"="+variable.Value)
	}
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.closed || !js.makeRoom() {
		return nil, sdk.NewInternalError(fmt.Sprintf("at most %d commands can run at once", maxJobs))
	}
	started, err := startJob(request.Command, request.Args, cmp.Or(valueOf(request.Cwd), js.workdir), environ)
	if err != nil {
		return nil, sdk.NewInternalError(err.Error())
	}
	j := &ownedJob{job: started, id: "terminal-" + rand.Text(), maxBytes: processes.MaxLogBytes}
	if limit := request.OutputByteLimit; limit != nil {
		j.maxBytes = int(min(max(*limit, 0), processes.MaxLogBytes))
	}
	js.all = append(js.all, j)
	return object{"terminalId": j.id}, nil
}

func (js *jobs) makeRoom() bool {
	if len(js.all) < maxJobs {
		return true
	}
	oldest := slices.IndexFunc(js.all, func(j *ownedJob) bool { return !j.running() })
	if oldest >= 0 {
		js.all[oldest].kill()
		js.all = slices.Delete(js.all, oldest, oldest+1)
	}
	return oldest >= 0
}

func (js *jobs) find(id string) *ownedJob {
	js.mu.Lock()
	defer js.mu.Unlock()
	if at := slices.IndexFunc(js.all, func(j *ownedJob) bool { return j.id == id }); at >= 0 {
		return js.all[at]
	}
	return nil
}

// withOutput replaces each mention of a job in a tool call's content by the job's output.
func (js *jobs) withOutput(content []sdk.ToolCallContent) []sdk.ToolCallContent {
	content = slices.Clone(content)
	for i, each := range content {
		if each.Terminal == nil {
			continue
		}
		if j := js.find(string(each.Terminal.TerminalId)); j != nil {
			content[i] = sdk.ToolContent(sdk.TextBlock(j.output.Last(j.maxBytes).Text))
		}
	}
	return content
}

// handOver returns the running jobs that it has not returned before.
func (js *jobs) handOver() (left []ports.Process) {
	js.mu.Lock()
	defer js.mu.Unlock()
	for _, j := range js.all {
		if !j.handedOver && j.running() {
			j.handedOver, left = true, append(left, j.job)
		}
	}
	return left
}

// close kills the jobs that nobody else owns.
func (js *jobs) close() {
	js.mu.Lock()
	all := js.all
	js.all, js.closed = nil, true
	js.mu.Unlock()
	for _, j := range all {
		if !j.handedOver {
			j.kill()
		}
	}
}
