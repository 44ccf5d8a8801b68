package app

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/adapters/adminclient"
	"github.com/patchbay/patchbay/domain/credentials"
)

// Admin administers a running gateway's agents and tokens through its HTTP API,
// and prints what it did. Either is given by its id or its name.
type Admin struct {
	client *adminclient.Client
	// public is the gateway's address as other machines reach it.
	public string
	out    io.Writer
}

// NewAdmin returns an Admin of the gateway at gatewayURL. publicURL, if not empty, is the address to give to agents.
func NewAdmin(gatewayURL, publicURL, token string, out io.Writer) (*Admin, error) {
	client, err := adminclient.New(gatewayURL, token)
	if err != nil {
		return nil, fmt.Errorf("--gateway: %w", err)
	}
	public := client
	if publicURL != "" {
		if public, err = adminclient.New(publicURL, ""); err != nil {
			return nil, fmt.Errorf("--public-url: %w", err)
		}
	}
	return &Admin{client: client, public: public.URL(), out: out}, nil
}

// List prints a table of all agents.
func (a *Admin) List(ctx context.Context) error {
	all, err := a.client.List(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tSTATUS\tTOKEN\tVERSION")
	for _, agent := range all {
		status, token := "offline", "gateway's"
		if agent.Online {
			status = "online"
		}
		if agent.HasToken {
			token = "own"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", printable(agent.ID), printable(agent.Name), status, token, printable(agent.Version))
	}
	return table.Flush()
}

// printable keeps an agent's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// Add registers a new agent and prints the command that starts it.
func (a *Admin) Add(ctx context.Context, name string) error {
	return a.issue(ctx, adminclient.Agent{ID: "agent-" + uuid.NewString(), Name: name}, "Added")
}

// Rotate replaces an agent's token and prints the command that starts it.
func (a *Admin) Rotate(ctx context.Context, which string) error {
	agent, err := a.find(ctx, which)
	if err != nil {
		return err
	}
	return a.issue(ctx, agent, "Replaced the token of")
}

func (a *Admin) issue(ctx context.Context, agent adminclient.Agent, done string) error {
	token, err := a.client.IssueToken(ctx, agent.ID, agent.Name)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.out, "%s %s. On its machine, in the folder to work in, run:\n\n", done, describeAgent(agent))
	fmt.Fprintf(a.out, "    PATCHBAY_TOKEN=%s patchbay agent --gateway %s --agent-id %s\n\n", shellWord(token), shellWord(a.public), shellWord(printable(agent.ID)))
	fmt.Fprintln(a.out, "The token is not shown again. A LiveAgent desktop has an id of its own: connect it once, then use rotate.")
	if u, _ := url.Parse(a.public); isLocalHost(u.Hostname()) {
		fmt.Fprintln(a.out, "That address works only on this machine. For another, put in the one that it can reach, or give --public-url.")
	}
	return nil
}

func isLocalHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_:/.-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Rename sets an agent's name.
func (a *Admin) Rename(ctx context.Context, which, name string) error {
	agent, err := a.find(ctx, which)
	if err == nil {
		err = a.client.Rename(ctx, agent.ID, name)
	}
	if err == nil {
		fmt.Fprintf(a.out, "Renamed %s to %q.\n", describeAgent(agent), strings.TrimSpace(name))
	}
	return err
}

// Remove deletes an agent and ends its links.
func (a *Admin) Remove(ctx context.Context, which string) error {
	agent, err := a.find(ctx, which)
	if err == nil {
		err = a.client.Remove(ctx, agent.ID)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(a.out, "Removed %s.\n", describeAgent(agent))
	if !agent.HasToken {
		fmt.Fprintln(a.out, "It had no token of its own. With the gateway's it can come back, unless the gateway runs with --agent-tokens required.")
	}
	return nil
}

func describeAgent(agent adminclient.Agent) string {
	if name := strings.TrimSpace(agent.Name); name != "" {
		return fmt.Sprintf("%s (%s)", printable(name), printable(agent.ID))
	}
	return printable(agent.ID)
}

func (a *Admin) find(ctx context.Context, which string) (found adminclient.Agent, err error) {
	all, err := a.client.List(ctx)
	if err != nil {
		return found, err
	}
	return pick("agent", all, which, func(agent adminclient.Agent) (string, string) { return agent.ID, agent.Name })
}

// pick finds the one of all that has an id or a name, in any letter case.
func pick[T any](noun string, all []T, which string, identify func(T) (id, name string)) (found T, err error) {
	if which = strings.TrimSpace(which); which == "" {
		return found, fmt.Errorf("name the %s, by its id or its name", noun)
	}
	matches := 0
	for _, each := range all {
		id, name := identify(each)
		if id == which {
			return each, nil
		}
		if strings.EqualFold(id, which) || strings.EqualFold(name, which) {
			found = each
			matches++
		}
	}
	switch {
	case matches == 0 && credentials.LooksScoped(which):
		err = fmt.Errorf("that is a token's secret; give its id or name, from patchbay %ss list", noun)
	case matches == 0:
		err = fmt.Errorf("no %s has the id or name %q; see patchbay %[1]ss list", noun, which)
	case matches > 1:
		err = fmt.Errorf("%d %ss are called %q; give the id, from patchbay %[2]ss list", matches, noun, which)
	}
	return found, err
}
