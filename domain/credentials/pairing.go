package credentials

import (
	"errors"
	"strings"
	"time"
	"unicode"
)

const (
	// PairingLifetime is how long a code can be used.
	PairingLifetime = 10 * time.Minute
	// MaxPairings is how many unused codes are kept. Past it the oldest stops working.
	MaxPairings = 100

	// codeAlphabet is Crockford's base 32, which leaves out the letters that look like digits.
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	// codeLength gives 60 bits: short enough to type, and beyond guessing in a code's lifetime.
	codeLength = 12
	codeGroup  = 4
)

// ErrUnknownCode does not tell its causes apart, since a used code leaves no trace.
var ErrUnknownCode = errors.New("this pairing code is wrong, used or expired; make a new one")

// Invitation is a one-time pairing code that becomes a device's token. Times are whole seconds.
type Invitation struct {
	Code Hash
	// Grant is what the token will allow. It has no TokenID.
	Grant Grant
	// Name is the token's, unless the device gives one.
	Name      string
	ExpiresAt time.Time
}

// NewPairingCode makes a code, such as 7K3M-Q9ZD-04TX, from random bytes.
func NewPairingCode(random [32]byte) string {
	var code []byte
	for i, b := range random[:codeLength] {
		if i > 0 && i%codeGroup == 0 {
			code = append(code, '-')
		}
		code = append(code, codeAlphabet[int(b)%len(codeAlphabet)])
	}
	return string(code)
}

// HashOfCode is the same for a code however it was typed: in any case, width or spacing, with O for 0, or I or L for 1.
func HashOfCode(typed string) Hash {
	const fullWidthOffset = '！' - '!'
	return HashOf(strings.Map(func(r rune) rune {
		if '！' <= r && r <= '～' {
			r -= fullWidthOffset
		}
		switch r = unicode.ToUpper(r); {
		case r == 'O':
			return '0'
		case r == 'I', r == 'L':
			return '1'
		case unicode.IsLetter(r), unicode.IsDigit(r):
			return r
		}
		return -1
	}, typed))
}
