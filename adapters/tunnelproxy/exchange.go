package tunnelproxy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// exchange carries one HTTP request and its response. It returns an error only while that can still be the answer.
func (v *visit) exchange(start tunnels.Frame) error {
	if v.r.ContentLength > maxRequestBytes {
		return errBodyTooLarge
	}
	stream, err := v.tunnels.Open(v.tunnel.Slug, false)
	if err != nil {
		return err
	}
	complete := false
	defer func() { stream.Close(complete) }()
	ctx, fail := context.WithCancelCause(v.r.Context())
	defer fail(nil)
	if err := stream.Send(ctx, start); err != nil {
		return err
	}

	control := http.NewResponseController(v.w)
	_ = control.EnableFullDuplex() // HTTP/2 always is
	up := &upload{body: v.r.Body, control: control, stream: stream}
	up.allRead.Store(v.r.ContentLength == 0)
	out := &response{visit: v, control: control, upload: up, started: make(chan struct{})}
	uploaded := make(chan error, 1)
	go func() {
		err := up.run(ctx)
		if err == nil {
			err = out.awaitStart(ctx)
		}
		if err != nil {
			fail(err)
		}
		uploaded <- err
	}()

	err = out.relay(ctx, stream)
	out.closeIfUnread()
	if unread := !up.allRead.Load(); unread || err != nil {
		if fail(err); unread {
			up.interrupt()
		}
	}
	complete = <-uploaded == nil && err == nil
	if err != nil && out.hasStarted() {
		// Ending as usual would pass off a part of the response as the whole.
		panic(http.ErrAbortHandler)
	}
	// For what net/http writes last.
	_ = control.SetWriteDeadline(time.Now().Add(v.config.WriteTimeout))
	return err
}

// response writes the app's answer to the visitor.
type response struct {
	*visit
	control *http.ResponseController
	upload  *upload
	started chan struct{}
}

func (r *response) hasStarted() bool {
	select {
	case <-r.started:
		return true
	default:
		return false
	}
}

// awaitStart is the deadline of the response's start. The rest has none, since an event stream may be silent for long.
func (r *response) awaitStart(ctx context.Context) error {
	overdue := time.NewTimer(r.config.ResponseTimeout)
	defer overdue.Stop()
	select {
	case <-overdue.C:
		return errNoResponse
	case <-r.started:
	case <-ctx.Done():
	}
	return nil
}

// closeIfUnread keeps the rest of a request's body from being taken for the next request.
func (r *response) closeIfUnread() {
	if !r.upload.allRead.Load() && r.r.ProtoMajor == 1 {
		r.w.Header().Set("Connection", "close")
	}
}

func (r *response) relay(ctx context.Context, stream ports.TunnelStream) error {
	start, err := nextOfResponse(ctx, stream)
	for err == nil && start.Kind == tunnels.ResponseStart && start.Status/100 == 1 {
		start, err = nextOfResponse(ctx, stream)
	}
	if err != nil {
		return err
	}
	status := cmp.Or(start.Status, http.StatusOK)
	if start.Kind != tunnels.ResponseStart || status < 200 || status > 999 {
		return errBadResponse
	}
	header, err := r.responseHeaders(start)
	if err != nil {
		return err
	}
	body := bodyOf(ctx, stream)
	if r.r.Method == http.MethodHead || status == http.StatusNoContent || status == http.StatusNotModified {
		if _, err := io.Copy(io.Discard, body); err != nil {
			return err
		}
	} else if r.sandboxed() && status != http.StatusPartialContent && isRewritable(header) {
		return r.rewritten(status, header, body)
	}
	return r.verbatim(status, header, body)
}

func (r *response) verbatim(status int, header http.Header, body io.Reader) error {
	if err := r.start(status, header); err != nil {
		return err
	}
	_, err := io.Copy(r, body)
	return err
}

func (r *response) start(status int, header http.Header) error {
	r.guard(header)
	if header.Get("Content-Length") == "" {
		// nginx would otherwise hold back an event stream.
		header.Set("X-Accel-Buffering", "no")
	}
	if header.Get("Content-Type") == "" {
		header["Content-Type"] = nil // or net/http would guess one
	}
	clear(r.w.Header())
	maps.Copy(r.w.Header(), header)
	r.closeIfUnread()
	close(r.started)
	r.w.WriteHeader(status)
	return r.flush(nil)
}

// Write sends at once, in pieces whose deadline renews, so that a slow line is not taken for a dead one.
func (r *response) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, pieceBytes) {
		if err := r.flush(piece); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (r *response) flush(piece []byte) (err error) {
	_ = r.control.SetWriteDeadline(time.Now().Add(r.config.WriteTimeout))
	if len(piece) > 0 {
		_, err = r.w.Write(piece)
	}
	if err = errors.Join(err, r.control.Flush()); err == nil {
		// Over HTTP/2 a deadline strikes even while nothing is being written.
		_ = r.control.SetWriteDeadline(time.Time{})
	}
	return err
}

// nextOfResponse skips frames that have no place in an HTTP response.
func nextOfResponse(ctx context.Context, stream ports.TunnelStream) (tunnels.Frame, error) {
	for {
		switch f, err := receive(ctx, stream); {
		case err != nil, f.Kind == tunnels.ResponseStart, f.Kind == tunnels.ResponseBody, f.Kind == tunnels.ResponseEnd:
			return f, err
		case f.Kind == tunnels.Failure:
			return f, agentsError(f, "tunnel request failed")
		case f.Kind == tunnels.Cancel:
			return f, errCanceled
		}
	}
}

// bodyOf reads a response's body, and gives io.EOF only if the agent has said that it is whole.
func bodyOf(ctx context.Context, stream ports.TunnelStream) io.Reader {
	var f tunnels.Frame
	return readerFunc(func(p []byte) (n int, err error) {
		for f.Kind != tunnels.ResponseBody || len(f.Body) == 0 {
			if f.Kind == tunnels.ResponseEnd {
				return 0, io.EOF
			}
			if f, err = nextOfResponse(ctx, stream); err != nil {
				return 0, err
			}
		}
		n = copy(p, f.Body)
		f.Body = f.Body[n:]
		return n, nil
	})
}
