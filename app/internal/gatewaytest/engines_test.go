package gatewaytest

import (
	"strings"
	"testing"
)

func TestStatusNamesTheAgentsOwnCapabilities(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.DialAgent("desk", gatewayToken, reliable+` capabilities:"PATCHBAY_SEARCH_V1" capabilities:"PATCHBAY_ and more"`).Admitted()
	got := g.Viewer().Ask("desk", `status_get{}`).GetStatus().GetAgentCapabilities()
	equal(t, "capabilities", strings.Join(got, ","), "PATCHBAY_SEARCH_V1")
}

func TestChoosingAModeNeedsTheApprovalsScopeToo(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	const prompt = `chat_command{type:"chat.submit" request{client_request_id:"k" message:"hi" engine_mode:"yolo"}}`
	g.ViewerWith(g.Token("write").Secret).Refused("missing scope: approvals", "desk", prompt)
	g.ViewerWith(g.Token("approvals").Secret).Refused("missing scope: write", "desk", prompt)
	g.Viewer().Send("desk", prompt)
	desk.Await(`envelope{chat_command{request{engine_mode:"yolo"}}}`)
}
