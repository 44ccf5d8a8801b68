package uplink

import (
	"context"
	"encoding/base64"
	"path/filepath"
	"strings"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/proto/pb"
)

// Files serves a workspace's files, and the folders that can be one.
type Files interface {
	Roots() []string
	Folders(ctx context.Context, path string, limit int) (parent string, folders []string, more bool, err error)
	MakeProject(parent, name string) (string, error)
	List(ctx context.Context, workdir string, query files.ListQuery) (files.Listing, error)
	Search(ctx context.Context, workdir, query string, limit int, showHidden bool) (matches []files.Entry, more bool, err error)
	ReadText(workdir, path string) (files.File, error)
	Preview(workdir, path string) (file files.File, mediaType string, err error)
	Save(workdir, path string, edit files.Edit) (files.File, error)
	MakeFolder(workdir, path string) (files.Entry, error)
	Rename(workdir, from, to string) (files.Entry, error)
	Delete(workdir, path string) (files.Entry, error)
}

func (c *connection) listRoots() (*pb.AgentEnvelope, error) {
	response := &pb.FsRootsResponse{}
	for _, root := range c.agent.Files.Roots() {
		root = validText(root)
		response.Roots = append(response.Roots, &pb.FsRoot{Id: root, Path: root, Kind: "root", Label: filepath.Base(root)})
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsRootsResp{FsRootsResp: response}}, nil
}

func (c *connection) listFolders(ctx context.Context, request *pb.FsListDirsRequest) (*pb.AgentEnvelope, error) {
	parent, folders, more, err := c.agent.Files.Folders(ctx, strings.TrimSpace(request.GetPath()), int(request.GetMaxResults()))
	response := &pb.FsListDirsResponse{Path: parent, Truncated: more}
	for _, folder := range folders {
		response.Entries = append(response.Entries, &pb.FsDirEntry{Path: folder, Name: filepath.Base(folder)})
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsListDirsResp{FsListDirsResp: response}}, err
}

func (c *connection) makeProject(request *pb.FsCreateProjectFolderRequest) (*pb.AgentEnvelope, error) {
	path, err := c.agent.Files.MakeProject(strings.TrimSpace(request.GetParent()), request.GetName())
	response := &pb.FsCreateProjectFolderResponse{Path: path}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsCreateProjectFolderResp{FsCreateProjectFolderResp: response}}, err
}

func workdirOf(request interface{ GetWorkdir() string }) string {
	return strings.TrimSpace(request.GetWorkdir())
}

func (c *connection) listFiles(ctx context.Context, request *pb.FsListRequest) (*pb.AgentEnvelope, error) {
	l, err := c.agent.Files.List(ctx, workdirOf(request), files.ListQuery{
		Path: request.GetPath(), Depth: int(request.GetDepth()), Offset: int(request.GetOffset()),
		Limit: int(request.GetMaxResults()), ShowHidden: request.ShowHidden,
	})
	response := &pb.FsListResponse{
		Path: string(l.From), HasPath: l.From != "", Depth: uint32(l.Depth), Offset: uint32(l.Offset),
		MaxResults: uint32(l.Limit), Total: uint32(l.Total), HasMore: l.More,
	}
	for _, entry := range l.Entries {
		response.Entries = append(response.Entries,
			&pb.FsListEntry{Path: string(entry.Path), Kind: string(entry.Kind), Hidden: request.GetShowHidden() && entry.Hidden()})
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsListResp{FsListResp: response}}, err
}

func (c *connection) searchFiles(ctx context.Context, request *pb.FileMentionListRequest) (*pb.AgentEnvelope, error) {
	matches, more, err := c.agent.Files.Search(ctx, workdirOf(request), request.GetQuery(), int(request.GetMaxResults()), request.GetShowHidden())
	response := &pb.FileMentionListResponse{Truncated: more}
	for _, entry := range matches {
		response.Entries = append(response.Entries, &pb.FileMentionEntry{Path: string(entry.Path), Kind: string(entry.Kind), Hidden: entry.Hidden()})
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FileMentionListResp{FileMentionListResp: response}}, err
}

func modified(file files.File) uint64 { return uint64(max(0, file.Modified.UnixMilli())) }

func (c *connection) readText(request *pb.FsReadEditableTextRequest) (*pb.AgentEnvelope, error) {
	file, err := c.agent.Files.ReadText(workdirOf(request), request.GetPath())
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsReadEditableTextResp{FsReadEditableTextResp: &pb.FsReadEditableTextResponse{
		Path: string(file.Path), Content: string(file.Data), MtimeMs: modified(file), ContentHash: file.Hash(),
		SizeBytes: uint64(len(file.Data)), TotalLines: uint64(file.Lines()),
	}}}, err
}

func (c *connection) previewFile(request *pb.FsReadWorkspaceImageRequest) (*pb.AgentEnvelope, error) {
	file, mediaType, err := c.agent.Files.Preview(workdirOf(request), request.GetPath())
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsReadWorkspaceImageResp{FsReadWorkspaceImageResp: &pb.FsReadWorkspaceImageResponse{
		Path: string(file.Path), MimeType: mediaType, Data: base64.StdEncoding.EncodeToString(file.Data),
		SizeBytes: uint64(len(file.Data)), MtimeMs: modified(file), ContentHash: file.Hash(),
	}}}, err
}

func (c *connection) saveText(request *pb.FsWriteTextRequest) (*pb.AgentEnvelope, error) {
	const mode = "rewrite"
	if strings.TrimSpace(request.GetMode()) != mode {
		return nil, refusal.New(refusal.Invalid, "mode must be %s", mode)
	}
	// The time is not compared: a file that was only touched has nothing to lose.
	edit := files.Edit{Content: request.GetContent()}
	if request.GetHasExpectedContentHash() && request.GetHasExpectedMtimeMs() {
		edit.Hash = strings.TrimSpace(request.GetExpectedContentHash())
	}
	file, err := c.agent.Files.Save(workdirOf(request), request.GetPath(), edit)
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsWriteTextResp{FsWriteTextResp: &pb.FsWriteTextResponse{
		Path: string(file.Path), Mode: mode, ExistedBefore: edit.Hash != "", BytesWritten: uint64(len(file.Data)),
		MtimeMs: modified(file), ContentHash: file.Hash(), TotalLines: uint64(file.Lines()),
	}}}, err
}

func (c *connection) makeFolder(request *pb.FsCreateDirRequest) (*pb.AgentEnvelope, error) {
	made, err := c.agent.Files.MakeFolder(workdirOf(request), request.GetPath())
	response := &pb.FsCreateDirResponse{Path: string(made.Path), Kind: string(made.Kind)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsCreateDirResp{FsCreateDirResp: response}}, err
}

func (c *connection) renameFile(request *pb.FsRenameRequest) (*pb.AgentEnvelope, error) {
	renamed, err := c.agent.Files.Rename(workdirOf(request), request.GetFromPath(), request.GetToPath())
	response := &pb.FsRenameResponse{FromPath: request.GetFromPath(), Path: string(renamed.Path), Kind: string(renamed.Kind)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsRenameResp{FsRenameResp: response}}, err
}

func (c *connection) deleteFile(request *pb.FsDeleteRequest) (*pb.AgentEnvelope, error) {
	gone, err := c.agent.Files.Delete(workdirOf(request), request.GetPath())
	response := &pb.FsDeleteResponse{Path: string(gone.Path), Kind: string(gone.Kind)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_FsDeleteResp{FsDeleteResp: response}}, err
}
