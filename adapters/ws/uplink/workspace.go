package uplink

import (
	"context"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/proto/pb"
)

// answerForWorkspace is answer for the requests about the agent's machine.
func (c *connection) answerForWorkspace(ctx context.Context, request *pb.GatewayEnvelope) (*pb.AgentEnvelope, error) {
	switch arm := request.GetPayload().(type) {
	case *pb.GatewayEnvelope_HistorySetCwd:
		return c.moveConversation(ctx, arm.HistorySetCwd)
	case *pb.GatewayEnvelope_FsRoots:
		return c.listRoots()
	case *pb.GatewayEnvelope_FsListDirs:
		return c.listFolders(ctx, arm.FsListDirs)
	case *pb.GatewayEnvelope_FsCreateProjectFolder:
		return c.makeProject(arm.FsCreateProjectFolder)
	case *pb.GatewayEnvelope_FsList:
		return c.listFiles(ctx, arm.FsList)
	case *pb.GatewayEnvelope_FileMentionList:
		return c.searchFiles(ctx, arm.FileMentionList)
	case *pb.GatewayEnvelope_FsReadEditableText:
		return c.readText(arm.FsReadEditableText)
	case *pb.GatewayEnvelope_FsReadWorkspaceImage:
		return c.previewFile(arm.FsReadWorkspaceImage)
	case *pb.GatewayEnvelope_FsWriteText:
		return c.saveText(arm.FsWriteText)
	case *pb.GatewayEnvelope_FsCreateDir:
		return c.makeFolder(arm.FsCreateDir)
	case *pb.GatewayEnvelope_FsRename:
		return c.renameFile(arm.FsRename)
	case *pb.GatewayEnvelope_FsDelete:
		return c.deleteFile(arm.FsDelete)
	case *pb.GatewayEnvelope_TerminalRequest:
		return c.controlTerminal(arm.TerminalRequest)
	}
	return nil, refusal.New(refusal.Unsupported, "this agent does not support %s", armName(request))
}
