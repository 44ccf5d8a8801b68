package uplink

import (
	"encoding/base64"
	"strings"

	"github.com/patchbay/patchbay/domain/uploads"
	"github.com/patchbay/patchbay/proto/pb"
)

// Uploads stages attachments.
type Uploads interface {
	Stage(workdir string, sent []uploads.Incoming) (staged []uploads.File, skipped []string, err error)
	Image(workdir, path string) (data []byte, mediaType string, err error)
}

func (c *connection) stageUploads(request *pb.UploadReadableFilesRequest) (*pb.AgentEnvelope, error) {
	var sent []uploads.Incoming
	for _, file := range request.GetFiles() {
		sent = append(sent, uploads.Incoming{Name: file.GetFileName(), Data: file.GetContent()})
	}
	staged, skipped, err := c.agent.Uploads.Stage(workdirOf(request), sent)
	response := &pb.UploadReadableFilesResponse{Skipped: skipped}
	for _, f := range staged {
		response.Files = append(response.Files,
			&pb.ChatUploadedFile{RelativePath: f.Label, AbsolutePath: f.Path, FileName: f.Name, Kind: string(f.Kind), SizeBytes: f.Size})
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_UploadReadableFilesResp{UploadReadableFilesResp: response}}, err
}

func (c *connection) previewUpload(request *pb.UploadedImagePreviewRequest) (*pb.AgentEnvelope, error) {
	data, mediaType, err := c.agent.Uploads.Image(workdirOf(request), strings.TrimSpace(request.GetAbsolutePath()))
	response := &pb.UploadedImagePreviewResponse{MimeType: mediaType, Data: base64.StdEncoding.EncodeToString(data)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_UploadedImagePreviewResp{UploadedImagePreviewResp: response}}, err
}

// decodeFiles takes only the paths. The rest is looked up, not believed.
func decodeFiles(sent []*pb.ChatUploadedFile) (attached []uploads.File) {
	for _, file := range sent {
		attached = append(attached, uploads.File{Path: strings.TrimSpace(file.GetAbsolutePath())})
	}
	return attached
}
