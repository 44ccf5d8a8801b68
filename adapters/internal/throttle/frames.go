package throttle

import (
	"errors"

	"golang.org/x/time/rate"
)

const (
	framesPerSecond = 100
	frameBurst      = 200
	maxStrikes      = 3 // frames in a row over the rate
)

// ErrRate is in the words that stock clients show.
var ErrRate = errors.New("too many requests")

// Frames limits what one link sends. It belongs to that link's reader.
type Frames struct {
	rate    *rate.Limiter
	strikes int
}

// NewFrames starts with a full burst.
func NewFrames() Frames { return Frames{rate: rate.NewLimiter(framesPerSecond, frameBurst)} }

// Allow counts one frame, and reports whether it is within the rate.
func (f *Frames) Allow() bool {
	if f.strikes++; f.rate.Allow() {
		f.strikes = 0
	}
	return f.strikes == 0
}

// Flooding reports whether the link should be closed.
func (f *Frames) Flooding() bool { return f.strikes >= maxStrikes }
