package uplink

import (
	"context"
	"strings"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/proto/pb"
)

// Engines serves what a client asks about engines.
type Engines interface {
	Describe(ctx context.Context, providerID, workdir string) (engines.Offer, error)
	Test(ctx context.Context, providerID, model, workdir string) error
	Sessions(ctx context.Context, workdir string, afresh bool) (engines.Listing, error)
	Open(ctx context.Context, providerID, sessionID, workdir string) (history.Conversation, error)
	Definitions(ctx context.Context) ([]engines.Definition, error)
	Define(ctx context.Context, definition engines.Definition) error
	Undefine(ctx context.Context, name string) error
}

func (c *connection) askEngines(ctx context.Context, request *pb.EngineRequest) (_ *pb.AgentEnvelope, err error) {
	trim, uses, response := strings.TrimSpace, c.agent.Engines, &pb.EngineResponse{}
	if uses == nil {
		return nil, refusal.New(refusal.Unsupported, "this agent does not support engine_request")
	}
	providerID, workdir := trim(request.GetProviderId()), trim(request.GetWorkdir())
	definition := engines.Definition{Name: trim(request.GetDefinition().GetName()), Command: trim(request.GetDefinition().GetCommand())}
	switch action := trim(request.GetAction()); action {
	case "describe":
		var offer engines.Offer
		offer, err = uses.Describe(ctx, providerID, workdir)
		response.Commands, response.Modes, response.DefaultMode = encodeChoices(offer.Commands), encodeChoices(offer.Modes), offer.Mode
	case "test":
		err = uses.Test(ctx, providerID, trim(request.GetModel()), workdir)
	case "sessions":
		var listing engines.Listing
		listing, err = uses.Sessions(ctx, workdir, request.GetRefresh())
		response.Problems, response.CanList = listing.Problems, listing.CanList
		for _, s := range listing.Sessions {
			response.Sessions = append(response.Sessions,
				&pb.EngineSession{ProviderId: s.ProviderID, Id: s.ID, Title: s.Title, Cwd: validText(s.Workdir), UpdatedAt: max(0, s.UpdatedAt.UnixMilli())})
		}
	case "open_session":
		var conversation history.Conversation
		conversation, err = uses.Open(ctx, providerID, request.GetSessionId(), workdir)
		response.Conversation = summary(conversation)
	case "definitions":
		var defined []engines.Definition
		defined, err = uses.Definitions(ctx)
		for _, d := range defined {
			response.Definitions = append(response.Definitions, &pb.EngineDefinition{Name: d.Name, Command: d.Command, ProviderId: d.ProviderID})
		}
	case "define":
		err = uses.Define(ctx, definition)
	case "undefine":
		err = uses.Undefine(ctx, definition.Name)
	default:
		err = refusal.New(refusal.Unsupported, "this agent does not support the engine action %.40q", action)
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_EngineResponse{EngineResponse: response}}, err
}

func encodeChoices(choices []engines.Choice) (encoded []*pb.EngineChoice) {
	for _, choice := range choices {
		encoded = append(encoded, &pb.EngineChoice{Id: choice.ID, Name: choice.Name, Description: choice.Description})
	}
	return encoded
}
