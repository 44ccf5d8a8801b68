package httpapi

import (
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

const (
	sharesPath = "/api/public/history-shares"

	// Anyone can ask for a share, and each answer is a whole conversation.
	sharesPerSecond    = 2
	shareBurst         = 30
	maxSharesInFlight  = 16
	maxShareTokenBytes = 256
	shareWriteTimeout  = 2 * time.Minute
)

type conversationSummary struct {
	ID            string `json:"id"`
	Title         string `json:"title"`
	CreatedAt     int64  `json:"created_at"`
	UpdatedAt     int64  `json:"updated_at"`
	MessageCount  int32  `json:"message_count"`
	ProviderID    string `json:"provider_id"`
	Model         string `json:"model"`
	SessionID     string `json:"session_id"`
	Cwd           string `json:"cwd"`
	IsPinned      bool   `json:"is_pinned"`
	PinnedAt      int64  `json:"pinned_at"`
	IsShared      bool   `json:"is_shared"`
	SelectedModel string `json:"selected_model_json"`
}

func (s *server) resolveShare(c echo.Context) error {
	token, err := pathParam(c, "token")
	if token = strings.TrimSpace(token); err != nil || token == "" || len(token) > maxShareTokenBytes || !utf8.ValidString(token) {
		return echo.NewHTTPError(http.StatusNotFound, "share not found")
	}
	if !s.shareVisits.Allow(c.Request().RemoteAddr) || !s.shareSlots.TryAcquire(1) {
		return slowDown(c, "too many requests for shares")
	}
	defer s.shareSlots.Release(1)

	envelope, err := encode(&pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_HistoryShareResolve{HistoryShareResolve: &pb.HistoryShareResolveRequest{Token: token}}})
	if err != nil {
		return err
	}
	reply, err := s.Shares.Resolve(c.Request().Context(), token, envelope)
	share, err := expect((*pb.AgentEnvelope).GetHistoryShareResolveResp, reply, err)
	if err != nil {
		return err
	}
	var summary *conversationSummary
	if m := share.Conversation; m != nil {
		summary = &conversationSummary{
			ID: m.Id, Title: m.Title, CreatedAt: m.CreatedAt, UpdatedAt: m.UpdatedAt, MessageCount: m.MessageCount, ProviderID: m.ProviderId, Model: m.Model,
			SessionID: m.SessionId, Cwd: m.Cwd, IsPinned: m.IsPinned, PinnedAt: m.PinnedAt, IsShared: m.IsShared, SelectedModel: m.SelectedModelJson,
		}
	}
	// A visitor that stops reading must not keep its slot.
	_ = http.NewResponseController(c.Response()).SetWriteDeadline(time.Now().Add(shareWriteTimeout))
	return c.JSON(http.StatusOK, echo.Map{
		"conversation_id": share.ConversationId, "messages_json": share.MessagesJson, "total_message_count": share.TotalMessageCount,
		"conversation": summary, "redact_tool_content": share.RedactToolContent,
	})
}

// encode makes the bytes of one of the gateway's own requests.
func encode(envelope *pb.GatewayEnvelope) ([]byte, error) {
	envelope.Timestamp = time.Now().Unix()
	return proto.Marshal(envelope)
}
