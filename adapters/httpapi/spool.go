package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/agents"
)

const (
	// maxUploads bounds the disk that uploads take. Further ones wait for uploadPatience.
	maxUploads     = 8
	uploadPatience = time.Minute // also how long a sender may stall
	maxUploadFiles = 2000
	// maxFormBytes bounds all that a form holds in memory: its fields and its files' names.
	maxFormBytes = 4 << 20
	partOverhead = 128
)

var (
	errBadForm      = badRequest("invalid multipart form")
	errFormText     = badRequest("file names and form fields must be UTF-8")
	errFormTooLarge = tooLarge(fmt.Sprintf("the form's fields and file names exceed %d MiB", maxFormBytes>>20))
	errTooManyFiles = tooLarge(fmt.Sprintf("one upload can have at most %d files", maxUploadFiles))
	errUploadsBusy  = echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("%d other uploads are in progress; try again when one has finished", maxUploads))
)

// upload is a form whose files wait, end to end, in one temporary file.
type upload struct {
	agent     agents.ID
	fields    map[string][]string
	files     []spooledFile
	fileBytes int64

	spool     *os.File
	formBytes int
}

type spooledFile struct {
	name, mediaType string
	*io.SectionReader
}

func (u *upload) field(name string) string {
	if len(u.fields[name]) == 0 {
		return ""
	}
	return u.fields[name][0]
}

// receive reads a whole upload of at most limit bytes and passes it to deliver.
func (s *server) receive(c echo.Context, limit int64, overLimit error, deliver func(*upload) error) error {
	r := c.Request()
	agent, err := agents.ParseID(c.QueryParam("agent_id"))
	switch {
	case err != nil:
		return badRequest(err.Error())
	case !s.Presence.Status(agent).Online:
		return agents.ErrOffline
	case r.ContentLength > limit:
		return overLimit
	}
	waiting, cancel := context.WithTimeout(r.Context(), uploadPatience)
	defer cancel()
	if s.uploadSlots.Acquire(waiting, 1) != nil {
		return errUploadsBusy
	}
	defer s.uploadSlots.Release(1)

	spool, err := os.CreateTemp(s.SpoolDir, "upload-")
	if err != nil {
		return fmt.Errorf("spool an upload: %w", err)
	}
	// Unlinked now, it goes even if the process is killed. Windows allows that only once it is closed.
	_ = os.Remove(spool.Name())
	defer os.Remove(spool.Name())
	defer spool.Close()

	u := &upload{agent: agent, fields: map[string][]string{}, spool: spool}
	control := http.NewResponseController(c.Response())
	body := patientBody{r.Body, r.Context(), control}
	r.Body = http.MaxBytesReader(c.Response().Writer, body, limit)
	defer body.watch()()
	switch err := u.read(r); {
	case err == nil:
		_ = control.SetReadDeadline(time.Time{})
		return deliver(u)
	case errors.As(err, new(*http.MaxBytesError)):
		return overLimit
	case errors.As(err, new(*echo.HTTPError)), errors.As(err, new(*os.PathError)):
		return err
	}
	return errBadForm
}

// patientBody gives a sender all the time that it needs, as long as it makes progress.
type patientBody struct {
	io.ReadCloser
	ctx     context.Context
	control *http.ResponseController
}

func (b patientBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(uploadPatience))
	if err := b.ctx.Err(); err != nil {
		_ = b.control.SetReadDeadline(time.Now())
		return 0, err
	}
	return b.ReadCloser.Read(p)
}

// watch interrupts a read when the request is cancelled, which net/http does not. Call stop before the handler returns.
func (b patientBody) watch() (stop func()) {
	interrupted := make(chan struct{})
	unwatch := context.AfterFunc(b.ctx, func() {
		_ = b.control.SetReadDeadline(time.Now())
		close(interrupted)
	})
	return func() {
		if !unwatch() {
			<-interrupted
		}
	}
}

// read goes part by part, because ParseMultipartForm stops at 1,000 parts.
func (u *upload) read(r *http.Request) error {
	form, err := r.MultipartReader()
	for err == nil {
		var part *multipart.Part
		if part, err = form.NextPart(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a form cut short
			// net/http notices a sender leaving only once its body has been read to the end.
			_, err = io.Copy(io.Discard, r.Body)
			return err
		} else if err == nil {
			err = u.readPart(part)
		}
	}
	return err
}

func (u *upload) readPart(part *multipart.Part) error {
	name, fileName, mediaType := part.FormName(), strings.TrimSpace(part.FileName()), strings.TrimSpace(part.Header.Get("Content-Type"))
	if err := u.keep(name, fileName, mediaType); err != nil {
		return err
	}
	switch {
	case fileName == "":
		value, err := io.ReadAll(io.LimitReader(part, maxFormBytes+1))
		if err != nil {
			return err
		}
		u.fields[name] = append(u.fields[name], strings.TrimSpace(string(value)))
		return u.keep(string(value))
	case name != "files":
		return nil
	case len(u.files) == maxUploadFiles:
		return errTooManyFiles
	}
	size, err := io.Copy(u.spool, part)
	u.files = append(u.files, spooledFile{fileName, mediaType, io.NewSectionReader(u.spool, u.fileBytes, size)})
	u.fileBytes += size
	return err
}

// keep counts texts against the form's limit.
func (u *upload) keep(texts ...string) error {
	u.formBytes += partOverhead
	for _, text := range texts {
		if u.formBytes += len(text); u.formBytes > maxFormBytes {
			return errFormTooLarge
		}
		if !utf8.ValidString(text) {
			return errFormText
		}
	}
	return nil
}
