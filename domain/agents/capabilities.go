package agents

import (
	"regexp"
	"slices"
	"strings"
)

// Every status carries them, so an agent may name only a few.
const maxCapabilities = 32

var ownCapability = regexp.MustCompile(`^PATCHBAY_[A-Z0-9_]{1,55}$`)

// Capabilities are the additions to the protocol that an agent serves. They are one string, so that statuses compare.
type Capabilities string

// CapabilitiesOf keeps Patchbay's own among the names in a hello.
func CapabilitiesOf(names []string) Capabilities {
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !ownCapability.MatchString(name) })
	return Capabilities(strings.Join(own[:min(len(own), maxCapabilities)], " "))
}

// Names lists the capabilities.
func (c Capabilities) Names() []string { return strings.Fields(string(c)) }
