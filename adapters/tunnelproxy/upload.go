package tunnelproxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

const (
	maxRequestBytes = 32 << 20
	// pieceBytes is the most in one frame of a request, and in one write to a visitor.
	pieceBytes = 64 << 10
	// uploadStall is how long a visitor may send nothing of a body.
	uploadStall = time.Minute
)

// upload carries a request's body to the agent, while the response may be coming back.
type upload struct {
	body    io.Reader
	control *http.ResponseController
	stream  ports.TunnelStream
	// allRead means that nothing more will be read from the visitor.
	allRead atomic.Bool
}

func (u *upload) run(ctx context.Context) error {
	var piece []byte
	for total := 0; !u.allRead.Load(); {
		if piece == nil {
			piece = make([]byte, pieceBytes)
		}
		_ = u.control.SetReadDeadline(time.Now().Add(uploadStall))
		// Checked after the deadline is set, which might have undone an interrupt.
		if err := ctx.Err(); err != nil {
			return err
		}
		n, err := u.body.Read(piece)
		switch total += n; {
		case total > maxRequestBytes:
			return errBodyTooLarge
		case errors.Is(err, io.EOF):
			u.allRead.Store(true)
		case err != nil:
			return errBodyBroken
		}
		if n > 0 {
			if err := u.stream.Send(ctx, tunnels.Frame{Kind: tunnels.RequestBody, Body: piece[:n]}); err != nil {
				return err
			}
		}
	}
	return u.stream.Send(ctx, tunnels.Frame{Kind: tunnels.RequestEnd})
}

// interrupt ends a read in progress. The connection cannot be used again.
func (u *upload) interrupt() { _ = u.control.SetReadDeadline(time.Now()) }
