package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	maxAttachmentsBody = 100 << 20
	// maxAttachmentBytes fits the 64 MiB message that a desktop can take. It is
	// also the most that all attachments together hold in memory, twice over while they are encoded.
	maxAttachmentBytes = 60 << 20
	// attachmentBatchBytes is how much travels in one request, unless one file is larger.
	attachmentBatchBytes = 8 << 20

	maxDirectoryBody  = 208 << 20
	maxDirectoryBytes = 200 << 20
	chunkBytes        = 1 << 20
	abortTimeout      = 5 * time.Second
)

var (
	errNoFiles           = badRequest("files is required")
	errDirectoryTooLarge = tooLarge("uploaded directory is too large")
)

func ask[T any](ctx context.Context, s *server, agent agents.ID, request *pb.GatewayEnvelope, arm func(*pb.AgentEnvelope) *T) (*T, error) {
	envelope, err := encode(request)
	if err != nil {
		return nil, err
	}
	reply, err := s.Relay.Ask(ctx, agent, envelope)
	return expect(arm, reply, err)
}

type attachment struct {
	RelativePath string `json:"relativePath"`
	AbsolutePath string `json:"absolutePath"`
	FileName     string `json:"fileName"`
	Kind         string `json:"kind"`
	SizeBytes    int64  `json:"sizeBytes"`
}

func (s *server) importFiles(c echo.Context) error {
	return s.receive(c, maxAttachmentsBody, tooLarge("uploaded files are too large"), func(u *upload) error {
		if u.field("workdir") == "" {
			return badRequest("workdir is required")
		}
		if len(u.files) == 0 {
			return errNoFiles
		}
		if i := slices.IndexFunc(u.files, func(f spooledFile) bool { return f.Size() > maxAttachmentBytes }); i >= 0 {
			return tooLarge(fmt.Sprintf("%s is over the %d MiB that one attachment may have", u.files[i].name, maxAttachmentBytes>>20))
		}
		staged, skipped := []attachment{}, []string(nil)
		for rest := u.files; len(rest) > 0; {
			count, bytes := 1, rest[0].Size()
			for ; count < len(rest) && bytes+rest[count].Size() <= attachmentBatchBytes; count++ {
				bytes += rest[count].Size()
			}
			result, err := s.sendAttachments(c.Request().Context(), u, rest[:count], bytes)
			if err != nil {
				return err
			}
			for _, f := range result.Files {
				staged = append(staged, attachment{f.RelativePath, f.AbsolutePath, f.FileName, f.Kind, f.SizeBytes})
			}
			rest, skipped = rest[count:], append(skipped, result.Skipped...)
		}
		return c.JSON(http.StatusOK, echo.Map{"files": staged, "skipped": skipped})
	})
}

func (s *server) sendAttachments(ctx context.Context, u *upload, files []spooledFile, bytes int64) (*pb.UploadReadableFilesResponse, error) {
	if err := s.uploadBytes.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	defer s.uploadBytes.Release(bytes)
	request := &pb.UploadReadableFilesRequest{Workdir: u.field("workdir")}
	for _, f := range files {
		content := make([]byte, f.Size())
		if _, err := io.ReadFull(f, content); err != nil {
			return nil, fmt.Errorf("read a spooled upload: %w", err)
		}
		request.Files = append(request.Files, &pb.UploadReadableFile{FileName: f.name, MimeType: f.mediaType, Content: content})
	}
	envelope := &pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_UploadReadableFiles{UploadReadableFiles: request}}
	return ask(ctx, s, u.agent, envelope, (*pb.AgentEnvelope).GetUploadReadableFilesResp)
}

func (s *server) importDirectory(c echo.Context) error {
	err := s.receive(c, maxDirectoryBody, errDirectoryTooLarge, func(u *upload) error {
		switch target, paths := u.field("target"), u.fields["paths"]; {
		case u.field("name") == "":
			return badRequest("name is required")
		case target != "workspace" && target != "project-root":
			return badRequest("target must be workspace or project-root")
		case len(u.files) == 0:
			return errNoFiles
		case len(paths) != len(u.files) || slices.Contains(paths, ""):
			return badRequest("paths must align with files")
		case u.fileBytes > maxDirectoryBytes:
			return errDirectoryTooLarge
		}
		t := transfer{server: s, upload: u, id: uuid.NewString()}
		result, err := t.run(c.Request().Context())
		if err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Request().Context()), abortTimeout)
			defer cancel()
			_, _ = t.step(ctx, &pb.ImportDirectoryRequest{Operation: pb.ImportDirectoryOperation_IMPORT_DIRECTORY_OPERATION_ABORT})
			return err
		}
		return c.JSON(http.StatusOK, echo.Map{"rootPath": result.RootPath, "fileCount": result.FileCount, "skipped": result.Skipped})
	})
	if errors.Is(err, errTooManyFiles) {
		return tooLarge("uploaded directory has too many files") // the words that stock clients show
	}
	return err
}

// transfer sends a folder to its agent, one request at a time.
type transfer struct {
	*server
	*upload
	id string
}

func (t transfer) step(ctx context.Context, request *pb.ImportDirectoryRequest) (*pb.ImportDirectoryResponse, error) {
	request.TransferId = t.id
	envelope := &pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_ImportDirectory{ImportDirectory: request}}
	return ask(ctx, t.server, t.agent, envelope, (*pb.AgentEnvelope).GetImportDirectoryResp)
}

func (t transfer) run(ctx context.Context) (*pb.ImportDirectoryResponse, error) {
	_, err := t.step(ctx, &pb.ImportDirectoryRequest{
		Operation: pb.ImportDirectoryOperation_IMPORT_DIRECTORY_OPERATION_START,
		Name:      t.field("name"), Target: t.field("target"), TotalFiles: uint32(len(t.files)), TotalBytes: uint64(t.fileBytes),
	})
	if err != nil {
		return nil, err
	}
	buffer := make([]byte, chunkBytes)
	for i, f := range t.files {
		for offset, complete := int64(0), false; !complete; offset += chunkBytes {
			chunk := buffer[:min(chunkBytes, f.Size()-offset)]
			if _, err := io.ReadFull(f, chunk); err != nil {
				return nil, fmt.Errorf("read a spooled upload: %w", err)
			}
			complete = offset+chunkBytes >= f.Size()
			_, err := t.step(ctx, &pb.ImportDirectoryRequest{
				Operation:    pb.ImportDirectoryOperation_IMPORT_DIRECTORY_OPERATION_WRITE_CHUNK,
				RelativePath: t.fields["paths"][i], Offset: uint64(offset), Chunk: chunk, FileComplete: complete,
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return t.step(ctx, &pb.ImportDirectoryRequest{Operation: pb.ImportDirectoryOperation_IMPORT_DIRECTORY_OPERATION_COMMIT})
}
