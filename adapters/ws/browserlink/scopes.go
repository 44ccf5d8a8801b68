package browserlink

import (
	"errors"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/proto/pb"
)

var errNoRule = errors.New("this request has no access rule")

var frameArms = (&pb.WebClientFrame{}).ProtoReflect().Descriptor().Oneofs().ByName("payload")

// armScopes is what each arm of a frame needs. One that is not here is refused.
var armScopes = map[protoreflect.Name]credentials.Scopes{
	"hello":                 0,
	"agent_request":         0, // the relay's policy has a scope for each arm inside
	"agent_list":            credentials.Read,
	"status_get":            credentials.Read,
	"chat_activities":       credentials.Read,
	"chat_subscribe":        credentials.Read,
	"chat_unsubscribe":      credentials.Read,
	"inbox_watch":           credentials.Read,
	"inbox_seen":            credentials.Write, // it silences the notifications of others
	"chat_withdraw":         credentials.Write,
	"chat_prepare":          credentials.Write,
	"chat_command":          credentials.Write,
	"workspace_subscribe":   credentials.Write,
	"workspace_unsubscribe": credentials.Write,
}

// checkScope leaves the frame's agent to the caller, since some arms ignore it.
func checkScope(grant credentials.Grant, frame *pb.WebClientFrame) error {
	arm := frame.ProtoReflect().WhichOneof(frameArms)
	if arm == nil {
		return errNoPayload
	}
	need, known := armScopes[arm.Name()]
	if !known {
		return errNoRule
	}
	// A mode can make an engine stop asking, which is as good as answering for the user.
	if frame.GetChatCommand().GetRequest().GetEngineMode() != "" && grant.Scopes.Has(need) {
		need = credentials.Approvals
	}
	return grant.Check(need, "")
}
