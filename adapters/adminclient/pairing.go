package adminclient

import (
	"context"
	"net/http"
)

// OfferPairing makes a one-time code that becomes a token like wanted.
func (c *Client) OfferPairing(ctx context.Context, wanted Token) (code string, err error) {
	var offer struct {
		Code string `json:"code"`
	}
	err = c.call(ctx, http.MethodPost, "/api/pairings", wanted, &offer)
	return offer.Code, err
}
