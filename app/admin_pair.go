package app

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/mdp/qrterminal/v3"

	"github.com/patchbay/patchbay/domain/credentials"
)

// The code is drawn in the terminal's text colour, so on a light theme it would come out inverted.
const whiteOnBlack, usualColours = "\x1b[97;40m", "\x1b[0m"

// Pair prints a QR code that signs one device in. The terms are those of AddToken. colour says that the output is a terminal.
func (a *Admin) Pair(ctx context.Context, scopes, agents []string, expires string, colour bool) error {
	wanted, err := a.tokenTerms(ctx, "", scopes, agents, expires)
	if err != nil {
		return err
	}
	code, err := a.client.OfferPairing(ctx, wanted)
	if err != nil {
		return err
	}
	link := a.public + "/#pair=" + code
	var picture strings.Builder
	qrterminal.GenerateHalfBlock(link, qrterminal.L, &picture)
	for line := range strings.Lines(picture.String()) {
		if line = strings.TrimSuffix(line, "\n"); colour {
			line = whiteOnBlack + line + usualColours
		}
		fmt.Fprintln(a.out, line)
	}
	fmt.Fprintf(a.out, "\nScan this with the phone, or open %s\n", link)
	fmt.Fprintf(a.out, "In an installed app, choose \"Use a pairing code\" and type %s.\n", code)
	fmt.Fprintf(a.out, "It works once, within %.0f minutes, and allows: %s.\n", credentials.PairingLifetime.Minutes(), printable(strings.Join(scopes, ", ")))
	if u, _ := url.Parse(a.public); isLocalHost(u.Hostname()) {
		fmt.Fprintln(a.out, "\nA phone cannot reach that address. Run this again with --public-url and the address that it can reach.")
	} else if u.Scheme != "https" {
		fmt.Fprintln(a.out, "\nWithout HTTPS the phone can chat, but gets no notifications and cannot install the app.")
	}
	return nil
}
