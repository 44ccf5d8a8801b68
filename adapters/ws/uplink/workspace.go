package uplink

import (
	"context"
	"strings"

	"github.com/patchbay/patchbay/domain/files"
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
	case *pb.GatewayEnvelope_GitRequest:
		return c.runGit(ctx, arm.GitRequest)
	case *pb.GatewayEnvelope_UploadReadableFiles:
		return c.stageUploads(arm.UploadReadableFiles)
	case *pb.GatewayEnvelope_UploadedImagePreview:
		return c.previewUpload(arm.UploadedImagePreview)
	case *pb.GatewayEnvelope_TunnelMutation:
		return c.mutateTunnel(ctx, arm.TunnelMutation)
	case *pb.GatewayEnvelope_ManagedProcessRequest:
		return c.manageProcess(arm.ManagedProcessRequest)
	}
	return nil, refusal.New(refusal.Unsupported, "this agent does not support %s", armName(request))
}

// Git runs git actions, whose arguments and results are JSON.
type Git interface {
	Do(ctx context.Context, workdir, action, argsJSON string) ([]byte, error)
}

func (c *connection) runGit(ctx context.Context, request *pb.GitRequest) (*pb.AgentEnvelope, error) {
	action := strings.TrimSpace(request.GetAction())
	result, err := c.agent.Git.Do(ctx, workdirOf(request), action, request.GetArgsJson())
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_GitResponse{GitResponse: &pb.GitResponse{Action: action, ResultJson: string(result)}}}, err
}

// Watch follows folders. What changes in them is told through the Feed.
type Watch interface {
	Set(workdirs []string)
}

func encodeActivity(activity files.Activity) *pb.WorkspaceActivityEvent {
	event := &pb.WorkspaceActivityEvent{Workdir: activity.Workdir, Revision: activity.Revision, Fs: activity.Tree, Git: activity.Git, Truncated: activity.Truncated}
	for _, path := range activity.Paths {
		event.ChangedPaths = append(event.ChangedPaths, string(path))
	}
	return event
}
