package app

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/patchbay/patchbay/adapters/adminclient"
)

// ListTokens prints a table of the scoped tokens.
func (a *Admin) ListTokens(ctx context.Context) error {
	all, err := a.client.Tokens(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tSCOPES\tEXPIRES\tAGENTS")
	for _, token := range all {
		expires, reach := "never", "all"
		if !token.ExpiresAt.IsZero() {
			if expires = token.ExpiresAt.Local().Format(time.DateTime); token.ExpiresAt.Before(time.Now()) {
				expires += " (expired)"
			}
		}
		if len(token.Agents) > 0 {
			reach = printable(strings.Join(token.Agents, ","))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", token.ID, printable(token.Name), strings.Join(token.Scopes, ","), expires, reach)
	}
	return table.Flush()
}

// AddToken makes a scoped token and prints it, with its sign-in link. With no agents it
// reaches all. expires is empty, a time from now such as 12h or 30d, or a date.
func (a *Admin) AddToken(ctx context.Context, name string, scopes, agents []string, expires string) error {
	wanted, err := a.tokenTerms(ctx, name, scopes, agents, expires)
	if err != nil {
		return err
	}
	token, err := a.client.AddToken(ctx, wanted)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.out, "Added %s (%s) with %s. It is not shown again:\n\n    %s\n\n", printable(token.Name), token.ID, strings.Join(token.Scopes, ", "), token.Secret)
	fmt.Fprintf(a.out, "To sign a browser in with it, open %s/#token=%s\n", a.public, token.Secret)
	return nil
}

func (a *Admin) tokenTerms(ctx context.Context, name string, scopes, agents []string, expires string) (wanted adminclient.Token, err error) {
	wanted = adminclient.Token{Name: name, Scopes: scopes}
	if wanted.ExpiresAt, err = parseExpiry(expires, time.Now()); err != nil {
		return wanted, err
	}
	for _, which := range agents {
		agent, err := a.find(ctx, which)
		if err != nil {
			return wanted, err
		}
		wanted.Agents = append(wanted.Agents, agent.ID)
	}
	return wanted, nil
}

func parseExpiry(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" || strings.EqualFold(text, "never") {
		return time.Time{}, nil
	}
	if count, ok := strings.CutSuffix(strings.ToLower(text), "d"); ok {
		if days, err := strconv.ParseInt(count, 10, 16); err == nil {
			return now.AddDate(0, 0, int(days)), nil
		}
	}
	if after, err := time.ParseDuration(strings.ToLower(text)); err == nil {
		return now.Add(after), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("--expires: %q is neither a time from now, such as 12h or 30d, nor a date such as 2030-01-31", text)
}

// RevokeToken deletes a scoped token, given by its id or its name, and ends its links.
func (a *Admin) RevokeToken(ctx context.Context, which string) error {
	all, err := a.client.Tokens(ctx)
	if err != nil {
		return err
	}
	token, err := pick("token", all, which, func(t adminclient.Token) (string, string) { return t.ID, t.Name })
	if err != nil {
		return err
	}
	if err := a.client.RevokeToken(ctx, token.ID); err != nil {
		return err
	}
	fmt.Fprintf(a.out, "Revoked %s (%s), and closed its links.\n", printable(token.Name), token.ID)
	return nil
}
