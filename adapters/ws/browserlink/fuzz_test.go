package browserlink

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/proto/pb"
)

func FuzzTheAgentGetsTheRequestThatThePolicyJudged(f *testing.F) {
	git := wire.Marshal(&pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_GitRequest{GitRequest: &pb.GitRequest{Action: "status"}}})
	f.Add(wire.Append(nil, agentRequestField, git))
	f.Add(wire.Append(wire.Append(nil, agentRequestField, git), agentRequestField, git))
	f.Fuzz(func(t *testing.T, message []byte) {
		frame, sent := new(pb.WebClientFrame), new(pb.GatewayEnvelope)
		if proto.Unmarshal(message, frame) != nil || frame.GetAgentRequest().GetPayload() == nil {
			return
		}
		judged := policyRequest(frame.GetAgentRequest())
		envelope, err := outboundEnvelope(frame.GetAgentRequest(), message)
		if err != nil {
			return
		}
		err = proto.Unmarshal(envelope, sent)
		if got := policyRequest(sent); err != nil || got.Arm != judged.Arm || got.Action != judged.Action || got.SessionID != judged.SessionID || sent.RequestId != "" {
			t.Errorf("judged %+v and sent %v, %v", judged, sent, err)
		}
	})
}
